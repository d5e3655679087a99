"""What a feature set is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.moments import FUNCTIONALS
from fastvoice.settings import Settings

Role = Literal["voice", "amount", "recording"]


@dataclass(frozen=True, slots=True)
class Column:
    """One measure, as the catalogue describes it.

    Parameters
    ----------
    name : str
        Its name in a row, ending in its unit by custom.
    meaning : str
        What it measures, in a line.
    unit : str
        Empty if it has none.
    needs : str
        The least input that defines it, worded to follow the word "needs". It is the reason given
        whenever the value is NaN.
    role : {"voice", "amount", "recording"}
        Whether it describes the speaker, how much was said, or the room and the equipment. Models
        take only voice columns unless told otherwise.

    Examples
    --------
    >>> fv.Column("f0_top_hz", "Highest F0", "Hz", needs="a voiced frame").role
    'voice'
    """

    name: str
    meaning: str
    unit: str = ""
    needs: str = "more voice"
    role: Role = "voice"


@dataclass(frozen=True, slots=True)
class Totals:
    """What is known of a span only at its end."""

    voiced_power: float  # Mean power of the voiced frames, or NaN: the 0 dB of all energies.
    low_hz: float  # The measured limits of the band that holds signal.
    high_hz: float


class FeatureSet(ABC):
    """Measures of one span: a file, a window or an interval. Subclass it to add your own.

    An instance is made for each span, is given the span's batches in order, and is then asked for
    its values. Batches do not depend on how the audio arrived, so neither do the values.

    Attributes
    ----------
    columns : sequence of Column
        What `values` gives.
    name : str
        By default the name of the class, in snake case.
    revision : int
        Raise it when a definition changes. Rows and models of unlike revisions are never mixed.
    rates : tuple of int
        The sample rates in Hz at which `batch.audio` is read, besides 16,000.
    settings : Settings
        Those of the run.

    Examples
    --------
    >>> class Top(fv.FeatureSet):
    ...     columns = (fv.Column("f0_top_hz", "Highest F0", "Hz", needs="a voiced frame"),)
    ...     top = np.nan
    ...
    ...     def add(self, batch):
    ...         self.top = np.fmax.reduce(batch.frames.f0, initial=self.top)
    ...
    ...     def values(self, totals):
    ...         return [self.top]
    >>> take = simulate.vowel(voice=simulate.Voice(f0_hz=200))
    >>> row = fv.extract(take.samples, take.sample_rate, features=["voicing", Top])
    >>> round(row["f0_top_hz"], -1)
    200.0
    """

    columns: ClassVar[Sequence[Column]]
    name: ClassVar[str]
    revision: ClassVar[int] = 1
    rates: ClassVar[tuple[int, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def add(self, batch: Batch) -> None:
        """Take in the next batch. A span without frames has none."""

    @abstractmethod
    def values(self, totals: Totals) -> Sequence[float]:
        """Give one number for each of `columns`, in order, NaN where it is undefined."""


def functional_columns(descriptors: Sequence[Column]) -> tuple[Column, ...]:
    """Name the values of `Moments.functionals().ravel()`: `<descriptor>_<functional>`."""
    titles = ("Mean", "Standard deviation", "Skewness", "Excess kurtosis")
    least = ("", " (two values)", " (three values that vary)", " (four values that vary)")
    return tuple(
        Column(
            f"{descriptor.name}_{functional}",
            f"{titles[order]} of {descriptor.meaning}",
            descriptor.unit if order < 2 else "",
            descriptor.needs + least[order],
            descriptor.role,
        )
        for order, functional in enumerate(FUNCTIONALS)
        for descriptor in descriptors
    )
