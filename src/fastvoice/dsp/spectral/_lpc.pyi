import numpy as np
from numpy.typing import NDArray

def lowest_formants(
    lags: NDArray[np.float64], ceiling: float, margin: float, out: NDArray[np.float64]
) -> None: ...
def error_filters(lags: NDArray[np.float64]) -> NDArray[np.float32]: ...
