"""What a feature set is: a module with `COLUMNS` and a subclass of `FeatureSet` named `Set`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from fastvoice.settings import Settings
from fastvoice.stages.batches import Batch

Role = Literal["voice", "amount", "recording"]


@dataclass(frozen=True, slots=True)
class Column:
    """One entry of the catalogue.

    `needs` is the least input that defines the value, worded to follow the word "needs".
    It is the reason given whenever the value is NaN.
    """

    name: str
    meaning: str
    unit: str
    needs: str
    role: Role = "voice"


@dataclass(frozen=True, slots=True)
class Totals:
    """What is known of a span only at its end."""

    voiced_power: float  # Mean power of the voiced frames, or NaN: the 0 dB of all energies.
    low_hz: float  # The measured limits of the band that holds signal.
    high_hz: float


class FeatureSet(ABC):
    """Accumulates one span (a file, a window or an interval) in bounded memory."""

    rates: ClassVar[tuple[int, ...]] = ()  # Sample rates that it reads, besides 16 kHz.

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def add(self, batch: Batch) -> None:
        """Take in the next batch. A span without frames has none."""

    @abstractmethod
    def values(self, totals: Totals) -> Sequence[float]:
        """Give one Python float per column, in the order of `COLUMNS`, NaN where undefined."""
