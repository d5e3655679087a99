import numpy as np
from numpy.typing import NDArray

CEPSTRUM_LENGTH: int

def peak_prominences(
    cepstra: NDArray[np.float32], periods: NDArray[np.float64], out: NDArray[np.float64]
) -> None: ...
def take_logs(spectra: NDArray[np.float32]) -> None: ...
