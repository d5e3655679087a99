import numpy as np
from numpy.typing import NDArray

MARGIN: int

def mark_cycles(
    x: NDArray[np.float32], periods: NDArray[np.float64], runs: NDArray[np.intp], hop: int
) -> NDArray[np.float64]: ...
