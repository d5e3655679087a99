import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Marks = NDArray[np.bool_]

EDGE: int

def centre(x: _Floats, origin: int, heard: _Marks, scale: float, out: _Floats) -> None: ...
def rough_runs(
    samples: _Floats, margin: int, rows: _Floats, power: float
) -> list[tuple[int, int]]: ...
def inner_frames(
    samples: _Floats, margin: int, voice: _Marks, resumes: bool, continues: bool
) -> _Marks: ...
