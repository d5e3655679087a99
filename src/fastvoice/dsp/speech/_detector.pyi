import numpy as np
from numpy.typing import NDArray

class Detector:
    lag: int
    def __init__(self, min_pause: int) -> None: ...
    def push(
        self,
        samples: NDArray[np.float32],
        pitch: NDArray[np.float32],
        out: NDArray[np.float32],
        last: bool,
    ) -> int: ...
