# What it takes for GCC and clang both to keep a loop's sums in vector registers, on x86 and ARM.
from libc.math cimport fabsf

cdef extern from *:
    """
    #ifdef __GNUC__
    #define FV_INLINED __attribute__((always_inline))
    #define fv_keep_loop() __asm__ volatile("")
    #else
    #define FV_INLINED
    #define fv_keep_loop()
    #endif

    static inline FV_INLINED const float *fv_unrelated(const float *pointer) {
    #ifdef __clang__
        __asm__("" : "+r"(pointer));
    #endif
        return pointer;
    }

    #if defined(__GNUC__) && !defined(__clang__)
    static inline FV_INLINED void fv_move(void *to, const void *from, size_t n) {
        __asm__("" : "+r"(n));
        memmove(to, from, n);
    }
    #else
    #define fv_move memmove
    #endif

    #if defined(__x86_64__) && defined(__GLIBC__) && (__clang_major__ >= 14 || __GNUC__ >= 12)
    #define fv_has_wide_vectors() __builtin_cpu_supports("avx512f")
    #define FV_WIDEST 64  /* Bytes. */
    #else
    #define fv_has_wide_vectors() 0
    #define FV_WIDEST 16
    #endif

    /* Unaided, clang shuffles lanes between sums, and GCC on ARM keeps them in memory. */
    #if defined(__clang__)
    #define FV_LANES(T) T __attribute__((vector_size(FV_WIDEST), aligned(4), may_alias))
    #define FV_UNROLLED
    #elif defined(__GNUC__) && defined(__aarch64__)
    #define FV_LANES(T) T __attribute__((vector_size(16), aligned(4), may_alias))
    #define FV_UNROLLED _Pragma("GCC unroll 32")
    #else
    #define FV_LANES(T) T
    #define FV_UNROLLED
    #endif

    #define FV_ADD_SCALED(name, T)                                                  \\
    static inline FV_INLINED void name(T *sums, T scale, const T *row, int n) {     \\
        typedef FV_LANES(T) Lanes;                                                  \\
        const int count = n / (int)(sizeof(Lanes) / sizeof(T));                     \\
        FV_UNROLLED for (int i = 0; i < count; i++)                                 \\
            ((Lanes *)sums)[i] += scale * ((const Lanes *)row)[i];                  \\
    }
    FV_ADD_SCALED(fv_add_scaled, float)
    FV_ADD_SCALED(fv_add_scaled_doubles, double)
    """
    # A `cdef inline inlined_void` function always becomes part of its caller, and of each clone.
    ctypedef void inlined_void "FV_INLINED void"
    # A pointer to floats that no other argument reaches, so that a loop need not check.
    ctypedef float* own_floats "float* __restrict"
    # Called in an outer loop, this stops the compiler from fusing its turns. It emits no code.
    void keep_loop "fv_keep_loop"() noexcept nogil
    # Hides where a pointer came from. If a loop reads what its last turn or the code before it did,
    # clang 14 carries that load from turn to turn, and then leaves the loop scalar.
    const float* unrelated "fv_unrelated"(const float* pointer) noexcept nogil
    # `memmove` itself. Knowing the size, GCC would inline a slower string instruction.
    void move "fv_move"(void* to, const void* source, size_t size) noexcept nogil
    # Whether the registers hold 512 floats, and not 128 or fewer, in the clone that runs.
    bint has_wide_vectors "fv_has_wide_vectors"() noexcept nogil
    # `sums[:n] += scale * row[:n]`, where `n` is a constant multiple of 16.
    void add_scaled "fv_add_scaled"(
        float* sums, float scale, const float* row, int n
    ) noexcept nogil
    void add_scaled_doubles "fv_add_scaled_doubles"(
        double* sums, double scale, const double* row, int n
    ) noexcept nogil


cdef inline float clip(float value, float limit) noexcept nogil:
    """Keep a moderate value within `limit` of 0. Comparisons would compile to costly branches."""
    return <float>0.5 * (fabsf(value + limit) - fabsf(value - limit))


cdef enum:
    LINE = 64  # Bytes. A vector that straddles two takes several times as long to store.


cdef inline void* on_a_line(void* room) noexcept nogil:
    """Give the first place in `room` that starts a cache line. `LINE` spare bytes follow it."""
    return <void*>((<size_t>room + LINE - 1) & ~<size_t>(LINE - 1))
