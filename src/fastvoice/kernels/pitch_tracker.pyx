"""Run the pitch kernels over whole tiles, without the GIL."""

import numpy as np

from libc.math cimport NAN

from fastvoice.kernels.pitch_bands cimport SPAN, TILE, Bands
from fastvoice.kernels.pitch_candidates cimport CandidateFinder, Frame
from fastvoice.kernels.pitch_decoder cimport Choice, Decoder
from fastvoice.kernels.pitch_refiner cimport Refiner
from fastvoice.kernels.pitch_scorer cimport Scored, Scorer
from fastvoice.kernels.pitch_spectrum cimport Analyser, Spectrum

from fastvoice.kernels.pitch_candidates import FRAME
from fastvoice.kernels.pitch_spectrum import SPECTRUM

TILE_SAMPLES = 4 * SPAN
# Frames by which each output lags the input. Scoring and decoding wait for one tile each.
CANDIDATE_DELAY = 5
TRACK_DELAY = CANDIDATE_DELAY + 2 * TILE


cdef class Tracker:
    """The state of one stream."""

    cdef Bands bands
    cdef CandidateFinder finder
    cdef Scorer scorer
    cdef Decoder decoder
    cdef Refiner refiner
    cdef float f0_min, f0_max

    def __init__(self, float f0_min, float f0_max, templates, weights):
        self.bands, self.finder = Bands(), CandidateFinder(f0_min, f0_max, templates)
        self.scorer, self.decoder, self.refiner = Scorer(weights), Decoder(), Refiner()
        self.f0_min, self.f0_max = f0_min, f0_max

    def track(self, const float[::1] samples):
        """Give F0 and confidence for the whole tiles in `samples`, `TRACK_DELAY` frames late."""
        cdef Py_ssize_t tile, i, tiles = samples.shape[0] // (4 * SPAN)
        cdef Frame frames[TILE]
        cdef Scored scored[TILE]
        cdef Choice choices[TILE]
        cdef float f0
        result = np.empty((tiles * TILE, 2), dtype=np.float32)
        cdef float[:, ::1] out = result
        with nogil:
            for tile in range(tiles):
                self.bands.step(&samples[tile * 4 * SPAN])
                self.finder.step(self.bands, frames)
                self.scorer.step(frames, scored)
                self.decoder.step(scored, choices)
                self.refiner.step(self.bands)
                for i in range(TILE):
                    f0 = NAN
                    if choices[i].period > 0:
                        f0 = 4000 / self.refiner.refine(i, choices[i].period)
                        f0 = min(max(f0, self.f0_min), self.f0_max)
                    out[tile * TILE + i, 0] = f0
                    out[tile * TILE + i, 1] = choices[i].confidence
        return result


def describe(const float[::1] samples, float f0_min, float f0_max, templates):
    """Give what the scorer sees of the whole tiles in `samples`, `CANDIDATE_DELAY` frames late."""
    cdef Bands bands = Bands()
    cdef CandidateFinder finder = CandidateFinder(f0_min, f0_max, templates)
    cdef Py_ssize_t tile, tiles = samples.shape[0] // (4 * SPAN)
    frames = np.empty(tiles * TILE, dtype=FRAME)
    cdef float[::1] out = frames.view(np.float32)
    for tile in range(tiles):
        bands.step(&samples[tile * 4 * SPAN])
        finder.step(bands, <Frame*>&out[0] + tile * TILE)
    return frames


def analyse(const float[::1] samples):
    """Give the spectra of the whole tiles in `samples`, `SPECTRUM_DELAY` frames late."""
    cdef Bands bands = Bands()
    cdef Analyser analyser = Analyser()
    cdef Py_ssize_t tile, tiles = samples.shape[0] // (4 * SPAN)
    spectra = np.empty(tiles * TILE, dtype=SPECTRUM)
    cdef float[::1] out = spectra.view(np.float32)
    for tile in range(tiles):
        bands.step(&samples[tile * 4 * SPAN])
        analyser.step(bands, <Spectrum*>&out[0] + tile * TILE)
    return spectra
