import numpy as np
from numpy.typing import NDArray

FRAME: np.dtype[np.void]
TEMPLATE_HZ: NDArray[np.float64]

# Places among the network's inputs. `_candidates.pxd` describes them all.
SALIENCE: int
SLOW_CORRELATION: int
BEHIND_FIRST: int
HEARD: int
