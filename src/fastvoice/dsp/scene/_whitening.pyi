from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

WIDTH: int

def whitened(windows: Sequence[NDArray[np.float32]]) -> tuple[NDArray[np.float32], int]: ...
