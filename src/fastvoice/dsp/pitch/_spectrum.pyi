import numpy as np
from numpy.typing import NDArray

BIN_HZ: NDArray[np.float64]
SPECTRUM_DELAY: int
