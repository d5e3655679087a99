import io
import logging
import os
import random
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.base import clone

import fastvoice as fv
from fastvoice import simulate
from fastvoice.models import cnn
from fastvoice.models.cnn import TransitionCNN
from fastvoice.models.cnn_design import RANGES, Design
from fastvoice.models.cnn_search import search

torch = pytest.importorskip("torch")
pytest.importorskip("optuna")

# Jitter, shimmer and HNR. The noise is breath, shaped by the formants, so the envelope hides it.
QUALITIES = {"clear": (0.3, 2, 30), "rough": (1.2, 5.5, 19), "hoarse": (2.5, 10, 9)}


def cohort(labels, speakers, seed):
    """Simulate speakers of any pitch and gain, whose classes differ in hoarseness alone."""
    rng = np.random.default_rng(seed)
    y = np.repeat(labels, speakers)
    stacks = []
    for label in y:
        voice = simulate.Voice(rng.uniform(100, 220), *QUALITIES[label], aspirated=True)
        take = simulate.speech(4, voice, seed=rng.integers(1 << 30))
        samples = take.samples * rng.uniform(0.05, 1)
        stacks.append(fv.transition_spectrograms(samples, 16000).spectrograms)
    return stacks, y


def noise(rows=8, count=3):
    rng = np.random.default_rng(0)
    return list(rng.standard_normal((rows, count, 9, 7), dtype=np.float32)), np.arange(rows) % 2


@pytest.fixture(scope="module")
def fitted():
    stacks, y = noise()
    return TransitionCNN(trials=0, epochs=1).fit(stacks, np.array(["HC", "PD"], dtype=object)[y])


@pytest.mark.parametrize(("labels", "trials"), [(["clear", "rough"], 2), (list(QUALITIES), 0)])
def test_a_planted_effect_is_found_in_new_speakers(labels, trials):
    model = TransitionCNN(trials=trials, epochs=8).fit(*cohort(labels, 6, seed=0))
    assert model.score(*cohort(labels, 8, seed=1)) >= 0.8


def test_the_search_starts_from_the_default_keeps_to_its_ranges_and_learns():
    tried = []

    def loss(design):
        tried.append(design)
        return abs(design.dropout - 0.6)

    best = search(loss, 25, seed=0)
    assert tried[0] == Design() and len(tried) == 25
    assert best == min(tried, key=lambda design: abs(design.dropout - 0.6))
    assert np.median([design.dropout for design in tried[12:]]) == pytest.approx(0.6, abs=0.1)
    for name, (low, high) in RANGES.items():
        assert all(low <= asdict(design)[name] <= high for design in tried)


def test_a_trial_is_judged_on_speakers_that_it_did_not_train_on(monkeypatch):
    trained, judged = [], []
    train, pooled = TransitionCNN._train, cnn._Network.pooled

    def spy_train(self, design, corpus):
        trained.append(set(corpus.speakers))
        return train(self, design, corpus)

    def spy_pooled(self, stacks, speakers):
        judged.append(set(speakers))
        return pooled(self, stacks, speakers)

    monkeypatch.setattr(TransitionCNN, "_train", spy_train)
    monkeypatch.setattr(cnn._Network, "pooled", spy_pooled)
    TransitionCNN(trials=2, epochs=1).fit(*noise(12), groups=np.arange(12) % 6)
    assert len(judged) == 2 and trained[-1] == set(range(6))
    assert all(held and not held & seen for seen, held in zip(trained, judged, strict=False))


def test_classes_and_speakers_weigh_the_same_however_much_they_spoke():
    stacks = [np.empty((count, 1, 1)) for count in (10, 30, 5, 100)]
    corpus = cnn._Corpus(stacks, np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2]))
    np.testing.assert_allclose(corpus.shares(), [1 / 16, 3 / 16, 1 / 4, 1 / 2])


@pytest.mark.parametrize("kernel_size", range(3, 8))
def test_every_kernel_size_fits_its_layers(kernel_size):
    design = Design(kernel_size, maps=8)
    for image in [(225, 17), (8, 6), (1, 1)]:
        batch = np.ones((2, *image), np.float32), np.array([0, 2])
        weights = cnn._backend().train(design, image, 3, lambda b=batch: b, 1, 0)
        assert {name: array.shape for name, array in weights.items()} == design.shapes(image, 3)
        found = next(cnn._backend().probabilities(design, image, weights, [batch[0]]))
        assert found.shape == (2, 3)


def test_every_tensor_follows_the_device_and_each_normalisation_has_a_weight(monkeypatch):
    # CUDA cannot differentiate a normalisation that has a bias alone.
    backend, meta, seen = cnn._backend(), torch.device("meta"), []

    def batch_norm(x, mean, variance, weight, bias, *rest, real=torch.nn.functional.batch_norm):
        seen.extend(tensor.device for tensor in (x, mean, variance, weight, bias))
        return real(x, mean, variance, weight, bias, *rest)

    def to_arrays(network):
        return {tensor.device for tensor in network.state_dict().values()}

    class Generator(torch.Generator):  # The meta device has none of its own.
        def __new__(cls, device):
            seen.append(device)
            return super().__new__(cls)

    monkeypatch.setattr(torch, "Generator", Generator)
    monkeypatch.setattr(torch.nn.functional, "batch_norm", batch_norm)
    monkeypatch.setattr(backend, "_device", lambda: meta)
    monkeypatch.setattr(backend, "_to_arrays", to_arrays)
    batch = np.ones((2, 9, 7), np.float32), np.array([0, 1])
    assert backend.train(Design(), (9, 7), 2, lambda: batch, 2, 0) == {meta}
    assert seen == [meta] * (1 + 2 * 4 * 5)


def test_the_stored_first_layer_has_its_normalisation_folded_in():
    images = np.random.default_rng(0).normal(5, 3, (16, 15, 9)).astype(np.float32)
    design, batch = Design(learning_rate=0.0), (images, np.arange(16) % 2)
    weights = cnn._backend().train(design, (15, 9), 2, lambda: batch, 150, 0)
    layer = (torch.from_numpy(weights[f"conv0_{part}"]) for part in ("weight", "bias"))
    maps = torch.nn.functional.conv2d(torch.from_numpy(images)[:, None], *layer, 2, 1).numpy()
    np.testing.assert_allclose(maps.mean(axis=(0, 2, 3)), 0, atol=0.01)
    np.testing.assert_allclose(maps.std(axis=(0, 2, 3)), 1, atol=0.01)


def test_a_fit_is_repeatable_quiet_and_leaves_global_state_alone(capfd):
    def state():
        legacy = np.random.get_state()[1]  # noqa: NPY002
        generators = torch.get_rng_state().tolist(), legacy.tolist(), random.getstate()
        flags = torch.get_num_threads(), torch.is_grad_enabled(), torch.backends.cudnn.deterministic
        return generators, flags, logging.getLogger("optuna").level

    before = state()
    stacks, y = noise()
    model = TransitionCNN(trials=2, epochs=1)
    first, again, other = (
        clone(model).set_params(random_state=seed).fit(stacks, y).predict_proba(stacks)
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_probabilities_are_pooled_over_a_recording_or_a_speaker(fitted):
    (a,), _ = noise(1, 70)
    singles = fitted.predict_proba(a[:, None])
    stacks = [a[:50], a[50:], a[:0]]
    expected = [singles[:50].mean(axis=0), singles[50:].mean(axis=0), [np.nan, np.nan]]
    np.testing.assert_allclose(fitted.predict_proba(stacks), expected, rtol=1e-5)
    pooled = fitted.predict_proba(stacks, ["x"] * 3)
    np.testing.assert_allclose(pooled, [singles.mean(axis=0)] * 3, rtol=1e-5)
    with pytest.raises(ValueError, match="recording 2 has no voicing onset"):
        fitted.predict(stacks)


def test_a_model_is_stored_without_pickle(fitted):
    file = io.BytesIO()
    np.savez(file, **fitted.to_arrays())
    file.seek(0)
    loaded = TransitionCNN.from_arrays(np.load(file, allow_pickle=False))
    stacks, _ = noise()
    np.testing.assert_array_equal(loaded.predict_proba(stacks), fitted.predict_proba(stacks))
    assert loaded.classes_.tolist() == ["HC", "PD"]
    assert (loaded.get_params(), loaded.best_params_) == (fitted.get_params(), fitted.best_params_)


def test_damaged_arrays_are_refused(fitted):
    arrays = fitted.to_arrays()
    for name in arrays:
        with pytest.raises(ValueError, match=name):
            TransitionCNN.from_arrays({key: arrays[key] for key in arrays if key != name})
    for name, value in [
        ("conv1_weight", arrays["conv1_weight"][1:]),
        ("output_bias", np.full(2, np.nan)),
        ("maps", np.array(10**6)),
        ("scale", np.array(0.0)),
    ]:
        with pytest.raises(ValueError, match=name):
            TransitionCNN.from_arrays({**arrays, name: value})


def test_bad_input_is_refused_with_its_cause(fitted):
    stacks, y = noise()
    for parameters, arguments, cause in [
        ({"epochs": 0}, (stacks, y), "epochs=0"),
        ({}, (stacks, y[1:]), "there are 8 recordings"),
        ({}, (stacks, 0 * y), "two classes"),
        ({}, (stacks, y, y), "class 0 has 1 speakers"),
        ({}, ([stack[:0] for stack in stacks], y), "not held vowels"),
        ({}, ([stack * np.nan for stack in stacks], y), "not finite"),
        ({}, (np.ones((8, 5)), y), "recording 0 is shaped"),
    ]:
        with pytest.raises(ValueError, match=cause):
            TransitionCNN(**parameters).fit(*arguments)
    with pytest.raises(ValueError, match="same bins and frames"):
        fitted.predict_proba([np.ones((2, 8, 7))])


def test_pytorch_is_needed_only_to_fit_and_a_fit_leaves_no_folder_or_variable(tmp_path):
    script = """
import os, sys
from fastvoice.models.cnn import TransitionCNN
assert "torch" not in sys.modules and "optuna" not in sys.modules
model, examples = TransitionCNN(trials=0, epochs=1), ([[[[0.0]]], [[[1.0]]]], [0, 1])
import torch
environment = dict(os.environ)
model.fit(*examples)
assert os.environ == environment
sys.modules["fastvoice.models.cnn_network"] = None
model.fit(*examples)
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    environment.pop("TORCHINDUCTOR_CACHE_DIR", None)
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert "ImportError: the CNN needs the cnn extra" in run.stderr
    assert not list(tmp_path.iterdir())
