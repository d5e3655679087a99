"""Run the pitch kernels over whole tiles, without the GIL."""

import numpy as np

from libc.math cimport NAN, log2f
from libc.string cimport memcmp

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._sums cimport energy
from fastvoice.dsp.pitch._bands cimport HOP, SPAN, TILE, Bands
from fastvoice.dsp.pitch._candidates cimport CandidateFinder, Frame
from fastvoice.dsp.pitch._decoder cimport Choice, Decoder
from fastvoice.dsp.pitch._octaves cimport Held, keep_octave
from fastvoice.dsp.pitch._refiner cimport Refiner
from fastvoice.dsp.pitch._scorer cimport Scored, Scorer
from fastvoice.dsp.pitch._spectrum cimport Analyser, Spectrum

from fastvoice.dsp.pitch._candidates import FRAME
from fastvoice.dsp.pitch._spectrum import SPECTRUM

cpdef enum:
    CANDIDATE_DELAY = 5  # Frames by which candidates lag the input.

cdef enum:
    # Scoring and decoding wait for one tile each, and refining for one frame.
    DELAY = CANDIDATE_DELAY + 2 * TILE + 1
    TILE_SAMPLES = 4 * SPAN
    PATIENCE = 64  # Tiles of digital silence after which there is nothing more to learn from it.


cdef cloned_void measure_powers(const float* centre, float* powers) noexcept nogil:
    """Give the energy of the 20 ms around each frame of a tile."""
    cdef Py_ssize_t i
    for i in range(TILE):
        powers[i] = energy(centre + (i - 1) * HOP, 2 * HOP)


cdef class Tracker:
    """The state of one stream."""

    cdef Bands bands
    cdef CandidateFinder finder
    cdef Scorer scorer
    cdef Decoder decoder
    cdef Refiner refiner
    cdef Held held
    cdef float f0_min, f0_max, confidence, last_sample
    cdef int still_tiles
    cdef float tile[TILE_SAMPLES]  # The kernels take only whole ones.
    cdef long long taken

    def __init__(self, float f0_min, float f0_max, templates, weights):
        self.bands, self.finder = Bands(), CandidateFinder(f0_min, f0_max, templates)
        self.scorer, self.refiner = Scorer(weights), Refiner()
        self.decoder = Decoder(log2f(f0_max / f0_min))
        self.f0_min, self.f0_max = f0_min, f0_max
        self.still_tiles = PATIENCE - 1  # One tile of leading silence is enough.

    def push(self, const float[::1] samples, *, bint last=False):
        """Give rows of F0 in Hz, NaN if unvoiced, and the probability of voicing.

        With the `last` samples, there has been one row for every 160 begun.
        """
        cdef Py_ssize_t count = samples.shape[0], done = self.taken // TILE_SAMPLES * TILE
        cdef Py_ssize_t stop = (self.taken + count) // TILE_SAMPLES * TILE
        if last:
            stop = (self.taken + count + 4 * HOP - 1) // (4 * HOP) + DELAY
        result = np.empty((stop - done + TILE, 2), dtype=np.float32)
        cdef float[:, ::1] out = result
        cdef Py_ssize_t tile, frame, used = 0
        with nogil:
            for tile in range((stop - done + TILE - 1) // TILE):
                frame = tile * TILE
                if self.taken % TILE_SAMPLES or count - used < TILE_SAMPLES:
                    used += self.gather(samples, used)
                    self.step(self.tile, &out[frame, 0])
                else:
                    self.step(&samples[used], &out[frame, 0])
                    used += TILE_SAMPLES
                self.taken += TILE_SAMPLES - self.taken % TILE_SAMPLES
            if used < count:
                self.taken += self.gather(samples, used)
        return result[max(DELAY - done, 0) : stop - done]  # The first are for before the start.

    cdef Py_ssize_t gather(self, const float[::1] samples, Py_ssize_t first) noexcept nogil:
        """Fill the tile in hand, and give how many samples that took."""
        cdef Py_ssize_t i, held = self.taken % TILE_SAMPLES
        cdef Py_ssize_t count = min(TILE_SAMPLES - held, samples.shape[0] - first)
        for i in range(count):
            self.tile[held + i] = samples[first + i]
        # Should none follow: holding the last sample, unlike zeros, makes no step of a DC offset.
        cdef float latest = self.tile[held + count - 1] if held + count else self.last_sample
        for i in range(held + count, TILE_SAMPLES):
            self.tile[i] = latest
        return count

    cdef bint can_skip(self, const float* samples) noexcept nogil:
        cdef bint still = (
            (samples[0] == self.last_sample or not self.bands.started)
            and memcmp(samples, samples + 1, (TILE_SAMPLES - 1) * sizeof(float)) == 0
        )
        self.still_tiles = min(self.still_tiles + 1, PATIENCE + 1) if still else 0
        self.last_sample = samples[TILE_SAMPLES - 1]
        return self.still_tiles > PATIENCE

    cdef void step(self, const float* samples, float* rows) noexcept nogil:
        cdef Frame frames[TILE]
        cdef Scored scored[TILE]
        cdef Choice choices[TILE]
        cdef float powers[TILE]
        cdef const float* centre
        cdef float period
        cdef Py_ssize_t i
        if self.can_skip(samples):
            for i in range(TILE):
                rows[2 * i], rows[2 * i + 1] = NAN, 0
            return
        self.bands.step(samples)
        self.finder.step(self.bands, frames)
        self.scorer.step(frames, scored)
        self.decoder.step(scored, choices)
        self.refiner.step(self.bands)
        measure_powers(self.refiner.centre(0), powers)
        for i in range(TILE):
            centre = self.refiner.centre(i)
            period = keep_octave(&self.held, choices[i].period, powers[i], centre, 3 * HOP)
            period = self.refiner.refine(i, period)
            rows[2 * i] = min(max(4000 / period, self.f0_min), self.f0_max) if period else NAN
            rows[2 * i + 1], self.confidence = self.confidence, choices[i].confidence


def describe(const float[::1] samples, float f0_min, float f0_max, templates):
    """Give what the scorer sees of the whole tiles in `samples`, `CANDIDATE_DELAY` frames late."""
    cdef Bands bands = Bands()
    cdef CandidateFinder finder = CandidateFinder(f0_min, f0_max, templates)
    cdef Py_ssize_t tile, tiles = samples.shape[0] // TILE_SAMPLES
    frames = np.empty(tiles * TILE, dtype=FRAME)
    cdef float[::1] out = frames.view(np.float32)
    for tile in range(tiles):
        bands.step(&samples[tile * TILE_SAMPLES])
        finder.step(bands, <Frame*>&out[0] + tile * TILE)
    return frames


def analyse(const float[::1] samples):
    """Give the spectra of the whole tiles in `samples`, `SPECTRUM_DELAY` frames late."""
    cdef Bands bands = Bands()
    cdef Analyser analyser = Analyser()
    cdef Py_ssize_t tile, tiles = samples.shape[0] // TILE_SAMPLES
    spectra = np.empty(tiles * TILE, dtype=SPECTRUM)
    cdef float[::1] out = spectra.view(np.float32)
    for tile in range(tiles):
        bands.step(&samples[tile * TILE_SAMPLES])
        analyser.step(bands, <Spectrum*>&out[0] + tile * TILE)
    return spectra
