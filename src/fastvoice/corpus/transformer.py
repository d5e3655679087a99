"""Voice measures as a step of a scikit-learn pipeline."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from fastvoice.corpus.scheduling import job_count
from fastvoice.engine.extraction import measure
from fastvoice.errors import unknown_name
from fastvoice.features.catalogue import catalogue
from fastvoice.settings import DEFAULT_SETS, Settings
from fastvoice.tables import recordings_root

_ROLES = ("voice", "amount", "recording")
_ON_ERROR = ("raise", "nan")


class VoiceFeatures(TransformerMixin, BaseEstimator):
    """Turn recordings into a DataFrame of measures, NaN where undefined. It learns nothing.

    `X` holds paths, arrays or `(array, sample_rate)` pairs, or is a DataFrame with a `path`
    column, whose `start` and `end` then apply.

    Parameters
    ----------
    sample_rate : int, optional
        The rate of arrays that come without one, in Hz.
    roles : names among "voice", "amount" and "recording"
        The columns to keep. Durations and recording conditions often give a group away without
        saying anything about the voice, so they are left out by default.
    on_error : "raise" or "nan"
        What an unreadable recording gives.
    n_jobs : int, optional
        The number of threads: one by default, and -1 for all cores.

    The other parameters are those of `Settings`.
    """

    def __init__(
        self,
        features: str | Iterable[str] = DEFAULT_SETS,
        *,
        sample_rate: int | None = None,
        roles: str | Iterable[str] = ("voice",),
        on_error: Literal["raise", "nan"] = "raise",
        n_jobs: int | None = None,
        f0_min: float = Settings.f0_min,
        f0_max: float = Settings.f0_max,
        min_pause: float = Settings.min_pause,
        channel: int | None = Settings.channel,
        band: tuple[float, float] | None = Settings.band,
        enhance: bool = Settings.enhance,
        noise: Literal["quietest", "first"] = Settings.noise,
        formant_ceiling: float = Settings.formant_ceiling,
        cpps: bool = True,
    ) -> None:
        self.features = features
        self.sample_rate = sample_rate
        self.roles = roles
        self.on_error = on_error
        self.n_jobs = n_jobs
        self.f0_min = f0_min
        self.f0_max = f0_max
        self.min_pause = min_pause
        self.channel = channel
        self.band = band
        self.enhance = enhance
        self.noise = noise
        self.formant_ceiling = formant_ceiling
        self.cpps = cpps

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        self._settings()
        self.feature_names_out_ = self.get_feature_names_out()
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        names = self.get_feature_names_out().tolist()
        row = partial(self._row, self._settings(), names)
        pool = ThreadPoolExecutor(job_count(self.n_jobs or 1))
        try:
            rows = list(pool.map(row, _recordings(X)))
        finally:
            pool.shutdown(cancel_futures=True)
        index = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(np.reshape(rows, (len(rows), len(names))), index, names)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        roles = [self.roles] if isinstance(self.roles, str) else list(self.roles)
        for role in set(roles) - set(_ROLES):
            raise unknown_name("role", role, _ROLES)
        columns = catalogue(self.features).values()
        return np.array([column.name for column in columns if column.role in roles], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _settings(self) -> Settings:
        if self.on_error not in _ON_ERROR:
            raise unknown_name("on_error", self.on_error, _ON_ERROR)
        return Settings.of(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _row(self, settings: Settings, names: list[str], part: tuple[Any, ...]) -> NDArray[Any]:
        position, source, start, end = part
        is_path = isinstance(source, str | os.PathLike)
        rate = None if is_path else self.sample_rate
        if isinstance(source, tuple) and len(source) == 2:
            source, rate = source
        elif not is_path and rate is None:
            raise ValueError("arrays need a rate: set sample_rate, or pass (array, rate) pairs")
        try:
            (result,) = measure(source, rate, settings, start=start, end=end)
        except (ValueError, OSError) as error:
            if self.on_error == "nan":
                return np.full(len(names), np.nan)
            raise ValueError(f"{source if is_path else f'row {position}'}: {error}") from error
        return np.array([result[name] for name in names])


def _recordings(X: Any) -> list[tuple[int, Any, float, float | None]]:
    """Give each recording's position, source, start and end."""
    if isinstance(X, str | os.PathLike):
        raise ValueError(f"X must hold recordings, one a row: pass [{X!r}]")
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (1,):
        X = X[:, 0]
    if not isinstance(X, pd.DataFrame):
        return [(position, source, 0.0, None) for position, source in enumerate(X)]
    if "path" not in X and X.shape[1] != 1:
        raise ValueError("a DataFrame of recordings needs a column named path, or just one column")
    times = X.reindex(columns=["start", "end"]).astype(float).fillna(0).to_numpy().tolist()
    root = recordings_root(X)
    cells = X["path"] if "path" in X else X.iloc[:, 0]
    sources = [root / cell if isinstance(cell, str) else cell for cell in cells]
    return [
        (position, source, start, end or None)
        for position, (source, (start, end)) in enumerate(zip(sources, times, strict=True))
    ]
