import numpy as np
from numpy.typing import NDArray

TILE_SAMPLES: int
CANDIDATE_DELAY: int
TRACK_DELAY: int

class Tracker:
    def __init__(self, f0_min: float, f0_max: float, weights: NDArray[np.float32]) -> None: ...
    def track(self, samples: NDArray[np.float32]) -> NDArray[np.float32]: ...

def describe(samples: NDArray[np.float32], f0_min: float, f0_max: float) -> NDArray[np.void]: ...
