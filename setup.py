"""Build the Cython kernels. FASTVOICE_BOUNDS_CHECK=1 builds them with bounds checks."""

import os
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("FASTVOICE_BOUNDS_CHECK") == "1"
# No -ffast-math: sums keep their order, so chunking cannot change a result.
FLAGS = (
    ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
)
# Cython's memoryview code, built once instead of in every kernel.
SHARED = "fastvoice.dsp._cython"

setup(
    ext_modules=cythonize(
        [
            Extension("*", ["src/fastvoice/dsp/**/*.pyx"], extra_compile_args=FLAGS),
            Extension(SHARED, ["src/fastvoice/dsp/_cython.c"], extra_compile_args=FLAGS),
        ],
        shared_utility_qualified_name=SHARED,
        include_path=["src"],
        force=CHECKED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
