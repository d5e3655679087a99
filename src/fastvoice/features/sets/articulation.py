"""Articulation: the spectrum at voicing onsets and offsets, and F1 and F2 while voiced.

The descriptors and their order are those of Arias-Vergara et al. (ICASSP 2018). The formants'
medians follow them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.histogram import Percentiles
from fastvoice.dsp.moments import FUNCTIONALS, MEAN, Moments
from fastvoice.dsp.spectral import auditory
from fastvoice.dsp.spectral.auditory import BANDS, COEFFICIENTS, MEL_RANGES_HZ
from fastvoice.dsp.spectral.formant_tracks import coarse_formants
from fastvoice.dsp.spectral.spectra import widest_within
from fastvoice.dsp.speech.transitions import TransitionFinder, placed_and_weighed
from fastvoice.features.base import Column, FeatureSet, Totals, functional_columns
from fastvoice.settings import Settings

_ORDERS = (("", ""), ("_delta", "the change in "), ("_delta2", "the second difference of "))
_CEPSTRAL = len(_ORDERS) * COEFFICIENTS
_PER_KIND = BANDS + _CEPSTRAL
_OF_FORMANTS = 2 * len(_ORDERS)
_BAND = "a bandwidth of 500-3000 Hz or more"


def _descriptors() -> Iterator[Column]:
    for kind in ("onset", "offset"):
        for number, (low, high) in enumerate(pairwise(auditory.BARK_EDGES_HZ), 1):
            yield Column(
                f"{kind}_bark{number:02}_db",
                f"the energy in {low:.0f}-{high:.0f} Hz at voicing {kind}s",
                "dB re voiced power",
                f"a voicing {kind}, and a bandwidth that holds {low:.0f}-{high:.0f} Hz",
            )
        for suffix, wording in _ORDERS:
            for number in range(1, COEFFICIENTS + 1):
                yield Column(
                    f"{kind}_mfcc{number:02}{suffix}",
                    f"{wording}MFCC {number} at voicing {kind}s",
                    "",
                    f"a voicing {kind}, and {_BAND}",
                )
    for number in (1, 2):
        for order, (suffix, wording) in enumerate(_ORDERS):
            yield Column(
                f"f{number}{suffix}_hz",
                f"{wording}formant {number}, every 20 ms while voiced",
                "Hz",
                f"{10 + 20 * order} ms of unbroken voicing, and {_BAND}",
            )


COLUMNS = functional_columns(list(_descriptors())) + tuple(
    Column(
        f"f{number}_hz_median",
        f"Median of formant {number}, every 20 ms while voiced",
        "Hz",
        f"10 ms of unbroken voicing, and {_BAND}",
    )
    for number in (1, 2)
)


class Articulation(FeatureSet):
    """Keeps the cepstra's moments for every band, since the true one is known only at the end."""

    revision = 2
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._finder = TransitionFinder(auditory.LENGTH)
        self._width = BANDS + len(MEL_RANGES_HZ) * _CEPSTRAL
        self._onsets, self._offsets = Moments(self._width), Moments(self._width)
        self._formants = Moments(_OF_FORMANTS)
        self._medians = Percentiles(), Percentiles()
        # The last frame's formants and their differences, for a run that the next batch resumes.
        self._latest: NDArray[np.float64] | float = math.nan

    def add(self, batch: Batch) -> None:
        first, last = batch.recorded()
        samples = batch.audio(first, last)
        borders, onsets = self._finder.push(batch)
        if len(borders):
            places, weights = placed_and_weighed(samples, borders - first, onsets)
            places = np.minimum(np.maximum(places, auditory.LENGTH), len(samples) - auditory.LENGTH)
            rows = self._transition_rows(samples, places)
            for moments, own in ((self._onsets, onsets), (self._offsets, ~onsets)):
                moments.add(rows[own].reshape(-1, self._width), weights[own].repeat(3))
        if len(batch.voiced_runs):
            self._add_formants(batch)

    def values(self, totals: Totals) -> Sequence[float]:
        table = np.full((len(FUNCTIONALS), 2 * _PER_KIND + _OF_FORMANTS), np.nan)
        _fill_transitions(table[:, :_PER_KIND], self._onsets, totals)
        _fill_transitions(table[:, _PER_KIND : 2 * _PER_KIND], self._offsets, totals)
        table[:, -_OF_FORMANTS:] = self._formants.functionals()
        return table.ravel().tolist() + [one.at([0.5])[0] for one in self._medians]

    def _transition_rows(
        self, samples: NDArray[np.float32], borders: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Give three rows per border. Differences never reach from one border to the next."""
        energies, mfcc = auditory.describe_borders(samples, borders)
        cepstra = np.full((*mfcc.shape[:3], len(_ORDERS), COEFFICIENTS), np.nan)
        cepstra[:, :, :, 0] = mfcc
        cepstra[:, 1:, :, 1] = changes = mfcc[:, 1:] - mfcc[:, :-1]
        cepstra[:, 2, :, 2] = changes[:, 1] - changes[:, 0]
        return np.concatenate([energies, cepstra.reshape(len(borders), 3, -1)], axis=2)

    def _add_formants(self, batch: Batch) -> None:
        frames, values = batch.shared(coarse_formants)
        track = values[:, :2]
        for median, own in zip(self._medians, track.T, strict=True):
            median.add(own)
        # Row 0 is the frame before this batch's first.
        rows = np.empty((1 + len(track), 2, len(_ORDERS)))
        rows[0] = self._latest
        hz, delta, delta2 = rows.transpose(2, 0, 1)
        hz[1:] = track
        delta[1:] = track - hz[:-1]
        openings = batch.voiced_runs[batch.resumes :, 0]  # A run's first frame has no difference.
        delta[1 + frames.searchsorted(openings)] = np.nan
        delta2[1:] = delta[1:] - delta[:-1]
        self._latest = rows[-1].copy()
        self._formants.add(rows[1:].reshape(len(track), -1))


def _fill_transitions(out: NDArray[np.float64], moments: Moments, totals: Totals) -> None:
    """Write the functionals of one kind of border, for the bands that the recording holds."""
    if not moments.count[0]:
        return
    found, band = moments.functionals(), (totals.low_hz, totals.high_hz)
    np.copyto(out[:, :BANDS], found[:, :BANDS], where=auditory.bands_within(*band))
    out[MEAN, :BANDS] -= 10 * math.log10(totals.voiced_power or math.nan)
    if (mel_range := widest_within(MEL_RANGES_HZ, *band)) is not None:
        first = BANDS + mel_range * _CEPSTRAL
        out[:, BANDS:] = found[:, first : first + _CEPSTRAL]
