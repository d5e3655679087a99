import numpy as np
from numpy.typing import NDArray

def taper_frames(
    samples: NDArray[np.float32],
    starts: NDArray[np.intp],
    window: NDArray[np.float32],
    out: NDArray[np.float32],
    weights: NDArray[np.float32] | None = None,
) -> None: ...
def weigh_power(
    spectra: NDArray[np.float32],
    weights: NDArray[np.float64],
    reach: NDArray[np.intp],
    out: NDArray[np.float64],
) -> None: ...
def difference(x: NDArray[np.float32], factor: float) -> NDArray[np.float32]: ...
