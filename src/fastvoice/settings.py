"""Everything that decides the values of a row, checked once."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, Self, TypedDict

from fastvoice.errors import unknown_name

SETS = ("voicing", "nonlinear", "voice_report", "phonation", "articulation", "prosody", "timing")
DEFAULT_SETS = ("voicing", "nonlinear")
F0_LIMITS_HZ = (40.0, 1000.0)
NOISE_RULES = ("quietest", "first")


class Options(TypedDict, total=False):
    """The keyword form of `Settings`, as the public functions take it."""

    features: str | Iterable[str] | None
    f0_min: float
    f0_max: float
    min_pause: float
    channel: int | None
    band: tuple[float, float] | None
    enhance: bool
    noise: Literal["quietest", "first"]
    formant_ceiling: float
    cpps: bool


@dataclass(frozen=True)
class Settings:
    """How recordings are measured.

    Attributes
    ----------
    features : names of feature sets, a comma-separated string of them, or "all"
    f0_min, f0_max : the range searched for pitch, in Hz
    min_pause : the shortest silence that counts as a pause, in seconds
    channel : the channel to measure, counted from 1; None takes the strongest
    band : (low, high) in Hz, kept by a filter ahead of every set
    enhance : whether logMMSE removes noise ahead of every set
    noise : where enhancement first looks for noise: the "quietest" frames or the "first" 120 ms
    formant_ceiling : the frequency below which five formants are sought, in Hz
    cpps : whether "voice_report" measures CPPS, the slowest of its columns
    """

    features: tuple[str, ...] = DEFAULT_SETS
    f0_min: float = 60.0
    f0_max: float = 500.0
    min_pause: float = 0.14
    channel: int | None = None
    band: tuple[float, float] | None = None
    enhance: bool = False
    noise: Literal["quietest", "first"] = "quietest"
    formant_ceiling: float = 5500.0
    cpps: bool = True

    def __post_init__(self) -> None:
        f0_min = _number("f0_min", self.f0_min, F0_LIMITS_HZ[0], F0_LIMITS_HZ[1] / 1.25, "Hz")
        canonical = {
            "features": _set_names(self.features),
            "f0_min": f0_min,
            "f0_max": _number("f0_max", self.f0_max, 1.25 * f0_min, F0_LIMITS_HZ[1], "Hz"),
            "min_pause": _number("min_pause", self.min_pause, 0.02, 2, "seconds"),
            "channel": _channel(self.channel),
            "band": _band(self.band),
            "enhance": bool(self.enhance),
            "formant_ceiling": _number("formant_ceiling", self.formant_ceiling, 3000, 8000, "Hz"),
            "cpps": bool(self.cpps),
        }
        if self.noise not in NOISE_RULES:
            raise unknown_name("noise rule", self.noise, NOISE_RULES)
        for name, value in canonical.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Build settings from keywords or from `to_dict`, refusing unknown ones."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise unknown_name("option", name, names)
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        """Give the settings as the values that JSON would read back."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}


def _number(name: str, value: Any, low: float, high: float, unit: str) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name}={value!r} must be a number from {low:g} to {high:g} {unit}")
    return float(value)


def _set_names(features: str | Iterable[str] | None) -> tuple[str, ...]:
    if features is None:
        return DEFAULT_SETS
    if isinstance(features, str):
        features = filter(None, map(str.strip, features.split(",")))
    names = list(features)
    for name in names:
        if name not in (*SETS, "all"):
            raise unknown_name("feature set", name, (*SETS, "all"))
    if not names:
        raise ValueError(f"features is empty; choose from: {', '.join(SETS)}, all")
    return tuple(name for name in SETS if name in names or "all" in names)


def _channel(channel: Any) -> int | None:
    if channel is None:
        return None
    if not isinstance(channel, Integral) or int(channel) < 1:
        raise ValueError(f"channel={channel!r} must be a whole number, counted from 1")
    return int(channel)


def _band(band: Any) -> tuple[float, float] | None:
    if band is None:
        return None
    if isinstance(band, str) or not isinstance(band, Iterable) or len(edges := tuple(band)) != 2:
        raise ValueError(f"band={band!r} must be (low, high) in Hz, such as (300, 3400)")
    low = _number("band's low edge", edges[0], 0, 2000, "Hz")
    return low, _number("band's high edge", edges[1], low + 500, 192_000, "Hz")
