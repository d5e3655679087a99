"""Audio files and corpora that the tests make for themselves."""

import io
import subprocess
import sys
import time
from functools import cache

import numpy as np
import soundfile

from fastvoice import simulate

RATE = 16_000


@cache
def speech(seconds=3.0, seed=0):
    return simulate.speech(seconds, seed=seed).samples


@cache
def vowel(f0_hz=120.0, seconds=0.5):
    voice = simulate.Voice(f0_hz=f0_hz, jitter_pct=0.5, shimmer_pct=2, hnr_db=25)
    return simulate.vowel(seconds, voice).samples


def encoded(samples, format="WAV", subtype=None, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format, **options)
    return file.getvalue()


def encoded_by_ffmpeg(samples, format, codec, rate=RATE, **options):
    import av

    file = io.BytesIO()
    with av.open(file, "w", format=format, options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        for packet in [*stream.encode(frame), *stream.encode()]:
            container.mux(packet)
    return file.getvalue()


def save(path, content, **options):
    """Write bytes, or samples as a WAV file, making folders as needed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(content, **options) if isinstance(content, np.ndarray) else content)
    return path


def clips(folder, count):
    """Fill a folder with short vowels, each unlike its neighbours."""
    takes = [encoded(vowel(100.0 + 9 * take)) for take in range(min(count, 11))]
    for index in range(count):
        save(folder / f"{index:04}.wav", takes[index % len(takes)])
    return folder


def start_command(*arguments, **options):
    command = [sys.executable, "-m", "fastvoice", "extract", "--features", "voicing", *arguments]
    return subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, **options)


def run_command(*arguments, input=None, **options):
    """Run `fastvoice extract`, and give its exit status, output and messages."""
    process = start_command(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    output, messages = process.communicate(input)
    return process.returncode, output.decode(), messages.decode()


def wait_for_bytes(path, size, process):
    """Wait until a running command has written `size` bytes to a file."""
    while not (path.exists() and path.stat().st_size >= size):
        assert process.poll() is None, "the command ended too soon"
        time.sleep(0.002)
