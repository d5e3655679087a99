"""logMMSE, a frame at a time, with the noise taken from the first 120 ms."""

import numpy as np
from scipy.special import exp1


def enhance(x, hop):
    """`x` must have no DC offset and no digital silence."""
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))
    padded = np.pad(x.astype(float), (hop, 2 * hop), mode="edge")
    starts = range(0, len(x) + hop, hop)
    spectra = [np.fft.rfft(padded[start : start + 2 * hop] * window) for start in starts]
    noise, speech = np.mean(np.abs(spectra[1:8]) ** 2, axis=0), 0
    out = np.zeros(len(padded))
    for start, spectrum in zip(starts, spectra, strict=True):
        power = np.abs(spectrum) ** 2
        posterior = power / noise
        prior = np.maximum(0.96 * speech / noise + 0.04 * np.maximum(posterior - 1, 0), 10**-2.5)
        v = posterior * prior / (1 + prior)
        gain = np.minimum(prior / (1 + prior) * np.exp(exp1(v) / 2), 1)
        speech = gain**2 * power
        if start and np.mean((v - np.log(1 + prior))[:128]) < 0.075:
            noise = 0.98 * noise + 0.02 * power
        out[start : start + 2 * hop] += np.fft.irfft(gain * spectrum) * window
    return out[hop : hop + len(x)]
