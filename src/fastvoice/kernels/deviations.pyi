import numpy as np
from numpy.typing import NDArray

def largest_deviations(
    x: NDArray[np.float32], count: int, out: NDArray[np.float32]
) -> tuple[float, int]: ...
