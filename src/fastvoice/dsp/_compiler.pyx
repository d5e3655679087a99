"""Which compiler built the kernels, since their speed depends on it."""

cdef extern from *:
    """
    #if defined(__clang__)
    #define FV_COMPILER "clang " __clang_version__
    #elif defined(__GNUC__)
    #define FV_COMPILER "GCC " __VERSION__
    #elif defined(_MSC_VER)
    #define FV_COMPILER "MSVC " Py_STRINGIFY(_MSC_FULL_VER)
    #else
    #define FV_COMPILER "unknown"
    #endif
    """
    const char *FV_COMPILER

COMPILER = FV_COMPILER.decode().strip()
