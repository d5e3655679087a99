import numpy as np
from numpy.typing import NDArray

TERMS: tuple[str, ...]

def cycle_terms(
    periods: NDArray[np.float64],
    amplitudes: NDArray[np.float64],
    next_amplitudes: NDArray[np.float64],
    period_factor: float,
    amplitude_factor: float,
) -> NDArray[np.float64]: ...
