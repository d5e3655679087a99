import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

CANDIDATE_DELAY: int

class Tracker:
    def __init__(
        self, f0_min: float, f0_max: float, templates: _Floats, weights: _Floats
    ) -> None: ...
    def push(self, samples: _Floats, *, last: bool = False) -> _Floats: ...

def describe(
    samples: _Floats, f0_min: float, f0_max: float, templates: _Floats
) -> NDArray[np.void]: ...
def analyse(samples: _Floats) -> NDArray[np.void]: ...
