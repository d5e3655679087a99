import numpy as np
from numpy.typing import NDArray

def highest_power(rows: NDArray[np.float32]) -> float: ...
def quiet_frames(
    rows: NDArray[np.float32], least: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]: ...
