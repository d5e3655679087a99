"""The files of a study and of a prediction."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fastvoice.corpus.keys import relative_to
from fastvoice.corpus.remote import Url, is_url
from fastvoice.models.file import FILE_NAME, Model
from fastvoice.outputs import ADVICE, FileSet, file_digest, holds_anything
from fastvoice.study import Study
from fastvoice.tables import read_table
from fastvoice.tables.provenance import side_path
from fastvoice.tables.values import one_spelling
from fastvoice.tables.writing import check_output
from fastvoice.workflows.files import REPORT, digest_of, folder_files, table_bytes
from fastvoice.workflows.report.course import course_page
from fastvoice.workflows.report.study import study_page

RESULTS = "results.json"
PREDICTIONS, CORRELATIONS, DIFFERENCES = "predictions.csv", "correlations.csv", "differences.csv"
_STUDY_FILES = (RESULTS, REPORT, FILE_NAME, PREDICTIONS, CORRELATIONS, DIFFERENCES)


def check_study_folder(
    folder: Path, overwrite: bool = False, command: Mapping[str, object] | None = None
) -> dict[str, str]:
    """Refuse, before any work is done, a folder that holds anything but this command's study.

    Gives the job that `write_study` records.
    """
    job = {"another table or other options": digest_of(command)} if command else {}
    folder_files(folder, _STUDY_FILES, overwrite).check(job)
    return job


def save_study(study: Study, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write results.json, report.html, model, predictions.csv, and correlations or differences.csv.

    Without `overwrite` they replace only the same study's files, if nobody has edited them.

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
    write_study(study, Path(folder), overwrite, check_study_folder(Path(folder), overwrite))


def write_study(study: Study, folder: Path, overwrite: bool, job: Mapping[str, str]) -> None:
    results = json.dumps(study.results, indent=1, allow_nan=False).encode() + b"\n"
    contents = {REPORT: study_page(study).encode(), PREDICTIONS: table_bytes(study.predictions)}
    if study.correlations is not None:
        contents[CORRELATIONS] = table_bytes(study.correlations)
    if study.differences is not None:
        contents[DIFFERENCES] = table_bytes(study.differences)
    if study.model.can_be_saved:
        contents[FILE_NAME] = study.model.to_bytes()
    contents[RESULTS] = results
    job = {**job, "other data or options": hashlib.sha256(results).hexdigest()}
    folder_files(folder, _STUDY_FILES, overwrite).write(
        {folder / n: data for n, data in contents.items()}, job
    )


class PredictionFiles:
    """A table of predictions, and the page beside it. Making this checks that they may be written.

    The same job is the same model on the same inputs, which may have grown.
    """

    def __init__(
        self,
        path: Path,
        model: Path,
        inputs: Sequence[str],
        options: Mapping[str, object],
        overwrite: bool,
    ) -> None:
        check_output(path, [model, *inputs])
        self._path, self._page, self._overwrite = path, path.with_suffix(".html"), overwrite
        self._files = FileSet([path, self._page], side_path(path, ".json"), overwrite=overwrite)
        places = [str(Url(one)) if is_url(one) else relative_to(one, path.parent) for one in inputs]
        self._job = {
            "another model": file_digest(model / FILE_NAME if model.is_dir() else model),
            "other inputs or options": digest_of({"inputs": places, **options}),
        }
        self._files.check(self._job)

    def write(self, model: Model, predictions: pd.DataFrame) -> Path | None:
        """Give the page's path, if some speaker has a course to draw."""
        contents = {self._path: table_bytes(predictions, self._path.suffix.lower())}
        if page := course_page(model, predictions):
            contents[self._page] = page.encode()
        self._files.check(self._job)
        if not self._overwrite and holds_anything(self._path):
            lost = _predicted(read_table(self._path)) - _predicted(predictions)
            if lost:
                raise FileExistsError(
                    f"{self._path} holds {lost.total()} prediction(s) that this run could not "
                    f"make, such as for {min(lost)}; {ADVICE}"
                )
        self._files.write(contents, self._job)
        return self._page if page else None


def _predicted(predictions: pd.DataFrame) -> Counter[str]:
    """Count the predictions of each speaker, or of each recording that has none."""
    names = predictions.loc[predictions["status"] == "ok"].iloc[:, 0]
    return Counter(one_spelling(str(name)) for name in names)
