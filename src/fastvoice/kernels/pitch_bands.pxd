# Called in an outer loop, this stops GCC from fusing its turns, which would take the inner loop's
# sums out of the vector registers. It emits no code.
cdef extern from *:
    """
    #ifdef __GNUC__
    #define fv_keep_loop() __asm__ volatile("")
    #else
    #define fv_keep_loop()
    #endif
    """
    void keep_loop "fv_keep_loop"() noexcept nogil

# The pitch kernels work on tiles of four 10 ms frames. Every loop then has a fixed length, and no
# result can depend on how the audio arrived.
cdef enum:
    TILE = 4  # Frames in a tile.
    HOP = 40  # Samples in a frame, at 4 kHz.
    SPAN = TILE * HOP
    KEPT = 128  # Samples of the previous tile that stay in each row.
    DELAY = 54  # Samples by which the rows lag the input.

cdef enum:
    LOW = 0  # 50-500 Hz
    MID = 1  # 500-1600 Hz
    ENVELOPE = 2  # 50-500 Hz of the rectified 1.5-4 kHz band
    HIGH = 3  # Magnitude of the 1.5-4 kHz band.
    TOP = 4  # Above 4 kHz, aliased: only its power has meaning.
    BASE = 5  # 0-1600 Hz, with any DC offset.
    ROWS = 6


cdef class Bands:
    cdef float rows[ROWS][KEPT + SPAN]
    cdef float phases[4][16 + SPAN]
    cdef float wide[3][48 + SPAN]
    cdef float smooth[2][80 + SPAN]
    cdef bint started

    cdef void step(self, const float* samples) noexcept nogil
    cdef void advance(self, const float* samples) noexcept nogil
