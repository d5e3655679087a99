import numpy as np
from numpy.typing import NDArray

def periodicity(
    x: NDArray[np.float32],
    centres: NDArray[np.intp],
    periods: NDArray[np.float64],
    width: int,
    enough: float = ...,
) -> NDArray[np.float64]: ...
