import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

def cut_frames(x: _Floats, window: _Floats, frames: _Floats, live: NDArray[np.bool_]) -> None: ...
def isolate_noise(
    spectra: _Floats,
    live: NDArray[np.bool_],
    noise: _Floats,
    speech: _Floats,
    scratch: _Floats,
    gate_bins: int,
) -> tuple[int, int]: ...
def subtract_frames(frames: _Floats, window: _Floats, x: _Floats) -> None: ...
