"""Build the Cython kernels. FASTVOICE_BOUNDS_CHECK=1 builds them with bounds checks."""

import os
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("FASTVOICE_BOUNDS_CHECK") == "1"
# No -ffast-math: sums keep their order, so chunking cannot change a result.
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
# GCC would unroll a loop over one vector's 16 lanes, and then leave it scalar. Clang ignores this.
FLAGS += ["--param=max-completely-peel-times=14"]
if sys.platform == "win32":
    FLAGS = ["/O2"]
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
