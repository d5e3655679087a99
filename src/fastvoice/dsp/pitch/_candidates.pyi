import numpy as np
from numpy.typing import NDArray

FRAME: np.dtype[np.void]
TEMPLATE_HZ: NDArray[np.float64]
