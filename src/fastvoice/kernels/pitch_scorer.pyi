from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def pack(layers: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]: ...
