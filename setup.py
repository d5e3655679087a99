"""Build the Cython kernels. FASTVOICE_BOUNDS_CHECK=1 builds them with bounds checks."""

import os
import subprocess

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKED = os.environ.get("FASTVOICE_BOUNDS_CHECK") == "1"
# No -ffast-math: sums keep their order, so chunking cannot change a result.
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
# GCC would unroll a loop over one vector's 16 lanes, or turn it into a call, and leave it scalar.
GCC_FLAGS = ["--param=max-completely-peel-times=14", "-fno-tree-loop-distribute-patterns"]
# Cython's memoryview code, built once instead of in every kernel.
SHARED = "fastvoice.dsp._cython"


class BuildKernels(build_ext):
    def build_extensions(self):
        flags = ["/O2"]
        if self.compiler.compiler_type != "msvc":
            version = subprocess.check_output([*self.compiler.compiler_so, "--version"])
            flags = FLAGS + GCC_FLAGS if b"Free Software Foundation" in version else FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


setup(
    ext_modules=cythonize(
        [
            Extension("*", ["src/fastvoice/dsp/**/*.pyx"]),
            Extension(SHARED, ["src/fastvoice/dsp/_cython.c"]),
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
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
