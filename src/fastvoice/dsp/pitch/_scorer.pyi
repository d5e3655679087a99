from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def pack(layers: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]: ...

class Scorer:
    def __init__(self, weights: NDArray[np.float32]) -> None: ...
    def push(self, tile: NDArray[np.void]) -> NDArray[np.float32]: ...
