"""The files of a study and of a prediction. Each replaces only an earlier one of its kind."""

import json
import os
from pathlib import Path

import pandas as pd

from fastvoice.models.file import FILE_NAME, Model
from fastvoice.study import Study, outcome
from fastvoice.study.prediction import PREDICTION_COLUMNS
from fastvoice.tables import read_table
from fastvoice.tables.writing import check_output, whole_file, write_table
from fastvoice.workflows.report.course import COURSE_MARK, course_page
from fastvoice.workflows.report.page import SIGNATURE
from fastvoice.workflows.report.study import study_page

RESULTS, REPORT = "results.json", "report.html"
PREDICTIONS, CORRELATIONS = "predictions.csv", "correlations.csv"
_STUDY_FILES = (RESULTS, REPORT, FILE_NAME, PREDICTIONS, CORRELATIONS)
# What the start of each kind of file holds.
_MARKS = {
    RESULTS: f'"{outcome.FORMAT}"',
    REPORT: SIGNATURE,
    FILE_NAME: "header.npy",
    PREDICTIONS: "trial,actual,predicted",
    CORRELATIONS: "task,sex,feature,speakers,spearman",
}


def check_study_folder(folder: Path, overwrite: bool = False) -> None:
    """Refuse, before any work is done, a folder in which a study would destroy something else."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file: name a folder for the study")
    for name in () if overwrite else _STUDY_FILES:
        _check_replaceable(folder / name, _MARKS[name])


def save_study(study: Study, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write results.json, report.html, model, predictions.csv and, if any, correlations.csv.

    They replace those of an earlier study. Other files of these names need `overwrite`.

    Parameters
    ----------
    study : Study
        From `severity` or `classify`.
    folder : path
        It is made if need be.
    overwrite : bool
        Whether to replace files of these names whatever they hold.

    Examples
    --------
    >>> from fastvoice.study import severity
    >>> from fastvoice.workflows import save_study
    >>> table = pd.DataFrame({"speaker": range(20), "rpde": np.linspace(0.3, 0.7, 20)})
    >>> save_study(severity(table.assign(updrs=range(20)), "updrs"), "study")
    >>> len(pd.read_csv("study/predictions.csv"))
    20
    """
    folder = Path(folder)
    check_study_folder(folder, overwrite)
    page, results = study_page(study), json.dumps(study.results, indent=1, allow_nan=False)
    folder.mkdir(parents=True, exist_ok=True)
    for name in _STUDY_FILES:  # So that an interruption cannot leave a mixture of two studies.
        (folder / name).unlink(missing_ok=True)
    if study.model.can_be_saved:
        with whole_file(folder / FILE_NAME) as partial:
            study.model.save(partial)
    write_table(study.predictions, folder / PREDICTIONS)
    if study.correlations is not None:
        write_table(study.correlations, folder / CORRELATIONS)
    _write_text(folder / REPORT, page)
    _write_text(folder / RESULTS, results + "\n")


def check_prediction_file(path: Path, inputs: list[Path], overwrite: bool = False) -> None:
    check_output(path, inputs)
    if overwrite:
        return
    _check_replaceable(path.with_suffix(".html"), COURSE_MARK)
    if path.is_file() and path.stat().st_size and not _holds_predictions(path):
        raise _taken(path)


def save_predictions(model: Model, predictions: pd.DataFrame, path: Path) -> Path | None:
    """Write the table and, given several dates, a page beside it, whose path is returned."""
    page, page_path = course_page(model, predictions), path.with_suffix(".html")
    write_table(predictions, path)
    if page:
        _write_text(page_path, page)
    elif page_path.is_file() and _is_marked(page_path, COURSE_MARK):
        page_path.unlink()  # It shows the predictions that were just replaced.
    return page_path if page else None


def _holds_predictions(path: Path) -> bool:
    try:
        columns = [name for name in read_table(path) if not name.startswith("score_")]
    except ValueError:
        return False
    return "predicted" in columns and set(columns) <= set(PREDICTION_COLUMNS)


def _is_marked(path: Path, mark: str) -> bool:
    with path.open("rb") as file:
        return mark.encode() in file.read(1024)


def _check_replaceable(path: Path, mark: str) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder, where a file is to be written")
    if path.exists() and path.stat().st_size and not _is_marked(path, mark):
        raise _taken(path)


def _taken(path: Path) -> FileExistsError:
    return FileExistsError(
        f"{path} exists, and is not from this command; choose another output, or replace it with "
        "--overwrite (overwrite=True)"
    )


def _write_text(path: Path, text: str) -> None:
    with whole_file(path) as partial:
        partial.write_text(text, encoding="utf-8")
