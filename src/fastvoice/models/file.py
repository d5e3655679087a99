"""A trained model, and its file: a NumPy archive of plain numbers with a JSON header."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np

from fastvoice import __version__
from fastvoice.models import stored
from fastvoice.models.conditions import ROW_OPTIONS, Band, Conditions
from fastvoice.settings import Settings

FORMAT, FORMAT_VERSION = "fastvoice-model", 1
FILE_NAME = "model"
LARGEST_BYTES = 1 << 30
RANGES = ("all_tasks", "some_tasks", "other_tasks")


@dataclass(frozen=True)
class Model:
    """An estimator with all that `predict` needs to know about it.

    Attributes
    ----------
    estimator : a fitted `TaskEnsemble`, `SpeakerSVM` or `TransitionCNN`
    target : the column that it predicts
    features : the columns that it reads, in order; none for the CNN, which reads spectrograms
    tasks : the tasks that it was trained on
    conditions : how its training recordings were made and measured
    verdict : what its validation found, in a sentence
    classes : the class names, the positive one last; empty for a score
    errors : for a score, the error that 90% of held-out predictions stayed within: with all of
        the selected tasks, with one of them, and with a row of any other task
    simulated : whether it was trained on simulated voices
    """

    estimator: Any
    target: str
    features: tuple[str, ...]
    tasks: tuple[str, ...]
    conditions: Conditions
    verdict: str
    classes: tuple[str, ...] = ()
    errors: Mapping[str, float] = field(default_factory=dict)
    simulated: bool = False

    @property
    def can_be_saved(self) -> bool:
        """False for a scikit-learn regressor other than ridge, which only a pickle could hold."""
        return stored.can_pack(self.estimator)

    def save(self, path: str | PathLike[str]) -> None:
        description, arrays = stored.pack(self.estimator)
        settings = self.conditions.settings
        header = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "fastvoice_version": __version__,
            "estimator": description,
            "target": self.target,
            "features": self.features,
            "tasks": self.tasks,
            "settings": settings and settings.to_dict(),
            "rows": dict(self.conditions.rows),
            "band": self.conditions.band,
            "narrowest_band": self.conditions.narrowest,
            "verdict": self.verdict,
            "classes": self.classes,
            "errors": dict(self.errors),
            "simulated": self.simulated,
        }
        text = np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)
        with Path(path).open("wb") as file:
            np.savez_compressed(file, header=text, **arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model file, or the one in a study's folder. Nothing in it is executed."""
        path = Path(path)
        path = path / FILE_NAME if path.is_dir() else path
        try:
            with ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > LARGEST_BYTES:
                    raise ValueError(f"it holds over {LARGEST_BYTES >> 20} MB")
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
            return cls._of(json.loads(bytes(arrays.pop("header").data)), arrays)
        except (BadZipFile, NotImplementedError, EOFError, zlib.error, MemoryError):
            cause = "it is damaged, or another kind of file"
        except KeyError as error:
            cause = f"it lacks {error}"
        except (ValueError, TypeError, AttributeError) as error:
            cause = str(error)
        raise ValueError(f"cannot use {path} as a fastvoice model: {cause}")

    @classmethod
    def _of(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        if header["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        if header["format_version"] != FORMAT_VERSION:
            raise ValueError(
                f"it has format version {header['format_version']}, and this release reads "
                f"{FORMAT_VERSION}; upgrade fastvoice"
            )
        features, classes = stored.names(header["features"]), stored.names(header["classes"])
        target, verdict = stored.names([header["target"], header["verdict"]])
        settings = header["settings"]
        errors = {} if classes else {key: stored.number(header["errors"][key]) for key in RANGES}
        return cls(
            stored.unpack(header["estimator"], arrays, features, len(classes)),
            target,
            features,
            stored.names(header["tasks"]),
            Conditions(
                None if settings is None else Settings.of(**settings),
                {name: header["rows"][name] for name in ROW_OPTIONS if name in header["rows"]},
                _band(header["band"]),
                _band(header["narrowest_band"]),
            ),
            verdict,
            classes,
            errors,
            bool(header["simulated"]),
        )


def _band(edges: Any) -> Band | None:
    if edges is None:
        return None
    low, high = map(stored.number, edges)
    return low, high
