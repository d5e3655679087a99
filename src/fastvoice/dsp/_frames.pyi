from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

F0: int
CONFIDENCE: int
POWER: int
KIND: int
SILENCE: int
SPEECH: int
DOUBTED: int
OTHER: int
HUM: int

class Tally(NamedTuple):
    voiced: int
    voiced_power: float
    speech: int
    doubted: int
    excluded: int

def runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]: ...
def tally(rows: NDArray[np.float32]) -> Tally: ...
