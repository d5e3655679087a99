"""The CNN of Arias-Vergara et al. (ICASSP 2018), on spectrograms of voicing transitions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Integral
from types import ModuleType
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from fastvoice.errors import import_extra
from fastvoice.models.cnn_design import RANGES, Design
from fastvoice.models.cnn_search import search

Floats = NDArray[np.float32]

_BATCH = 16
_FEWEST_STEPS = 24  # In an epoch.
_SCORED = 64  # Transitions of each held-out recording that judge a trial.


class TransitionCNN(ClassifierMixin, BaseEstimator):
    """Classify recordings from their onsets and offsets, as [1]_ does. Needs the `cnn` extra.

    `X` holds one array per recording, shaped (transitions, bins, frames), as
    `fastvoice.transition_spectrograms` gives. Training weighs classes equally, and speakers equally
    within a class, however much they spoke.

    Parameters
    ----------
    trials : int
        The designs to try, each judged on a third of the training speakers. 0 takes the default.
    epochs : int
        The length of training. An epoch draws 16 transitions per speaker, and at least 384. A
        network that costs `c` times the default trains for `epochs / sqrt(c)`.
    random_state : int
        The seed of the search, the first weights, the batches and dropout.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.
    best_params_ : dict
        The kernel size, maps, dense units, learning rate and dropout of the network.

    References
    ----------
    .. [1] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> from fastvoice.models import TransitionCNN
    >>> takes = [simulate.speech(2, simulate.Voice(hnr_db=db), seed=db) for db in (8, 10, 28, 30)]
    >>> X = [fv.transition_spectrograms(take.samples, 16000).spectrograms for take in takes]
    >>> cnn = TransitionCNN(trials=0, epochs=1).fit(X, ["hoarse", "hoarse", "clear", "clear"])
    >>> cnn.predict_proba(X).shape
    (4, 2)
    """

    def __init__(self, trials: int = 6, epochs: int = 12, random_state: int = 0) -> None:
        self.trials, self.epochs, self.random_state = trials, epochs, random_state

    def fit(self, X: Sequence[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search and train. `groups` names each recording's speaker; by default all differ."""
        for name, least in (("trials", 0), ("epochs", 1), ("random_state", 0)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise ValueError(f"{name}={value!r} must be a whole number, {least} or more")
        stacks = _checked(X)
        labels, classes = np.unique(_one_each("y", y, stacks), return_inverse=True)
        if len(labels) < 2:
            raise ValueError("the CNN needs recordings of at least two classes")
        corpus = _Corpus(stacks, classes, _speakers(groups, stacks))
        corpus = corpus.take(np.flatnonzero([len(stack) for stack in stacks]))
        needed = 2 if self.trials > 1 else 1
        speakers = [len(set(corpus.speakers[corpus.classes == i])) for i in range(len(labels))]
        if (fewest := min(speakers)) < needed:
            raise ValueError(
                f"class {labels.tolist()[speakers.index(fewest)]!r} has {fewest} speakers with a "
                f"voicing onset or offset, and the CNN needs {needed}; it is meant for running "
                "speech or syllables, not held vowels"
            )
        design = self._search(corpus, min(3, fewest)) if self.trials > 1 else Design()
        self._network = self._train(design, corpus)
        self.classes_, self.best_params_ = labels, asdict(design)
        return self

    def predict_proba(
        self, X: Sequence[ArrayLike], groups: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Give each recording the mean probabilities of its transitions, or NaN if it has none.

        With `groups`, each recording gets the mean over all the transitions of its speaker.
        """
        check_is_fitted(self)
        stacks = _checked(X, self._network.centre.shape)
        return self._network.pooled(stacks, _speakers(groups, stacks))

    def predict(self, X: Sequence[ArrayLike], groups: ArrayLike | None = None) -> np.ndarray:
        """Give each recording's likeliest class."""
        probabilities = self.predict_proba(X, groups)
        if (missing := np.isnan(probabilities[:, 0])).any():
            raise ValueError(f"recording {missing.argmax()} has no voicing onset or offset")
        return self.classes_[probabilities.argmax(axis=1)]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Give the fitted model as arrays that `numpy.savez` stores without pickle."""
        check_is_fitted(self)
        network = self._network
        plain = {**self.get_params(), **self.best_params_, "classes": self.classes_.tolist()}
        arrays = {"centre": network.centre, "scale": network.scale, **network.weights}
        return {name: np.asarray(value) for name, value in {**plain, **arrays}.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild a fitted model from `to_arrays`, refusing arrays that do not fit together."""

        def stored(name: str, shape: tuple[int, ...] = (), kinds: str = "f") -> np.ndarray:
            array = np.asarray(arrays.get(name))
            if array.shape != shape or array.dtype.kind not in kinds:
                raise ValueError(f"the CNN's {name} is missing, or has the wrong shape or type")
            if array.dtype.kind == "f" and not np.isfinite(array).all():
                raise ValueError(f"the CNN's {name} is not finite")
            return array

        model = cls(**{name: stored(name, kinds="iu").item() for name in cls().get_params()})
        model.best_params_ = {}
        for name, (low, high) in RANGES.items():
            value = stored(name, kinds="iu" if isinstance(low, int) else "f").item()
            if not low <= value <= high:
                raise ValueError(f"the CNN's {name} is {value}, outside {low} to {high}")
            model.best_params_[name] = value
        model.classes_ = stored("classes", (np.size(arrays.get("classes", ())),), "biufU")
        image = (*np.shape(arrays.get("centre", ())), 0, 0)[:2]
        centre, scale = stored("centre", image).astype(np.float32), stored("scale").item()
        if scale <= 0:
            raise ValueError(f"the CNN's scale is {scale}, and must be positive")
        design = Design(**model.best_params_)
        shapes = design.shapes(image, len(model.classes_))
        weights = {name: stored(name, shape).astype(np.float32) for name, shape in shapes.items()}
        model._network = _Network(design, centre, scale, weights)
        return model

    def _search(self, corpus: "_Corpus", folds: int) -> Design:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=self.random_state)
        splits = splitter.split(corpus.classes, corpus.classes, corpus.speakers)
        # Where speakers change class between recordings, a split can leave a class out.
        inner, held = max(splits, key=lambda split: len(set(corpus.classes[split[0]])))
        training, judges = corpus.take(inner), corpus.take(held)
        stacks = [stack[:: math.ceil(len(stack) / _SCORED)] for stack in judges.stacks]
        labels = np.unique(corpus.classes)

        def loss(design: Design) -> float:
            pooled = self._train(design, training).pooled(stacks, judges.speakers)
            return log_loss(judges.classes, pooled, sample_weight=judges.shares(), labels=labels)

        return search(loss, self.trials, self.random_state)

    def _train(self, design: Design, corpus: "_Corpus") -> "_Network":
        rng = np.random.default_rng(self.random_state)
        shares, sizes = corpus.shares(), np.array([len(stack) for stack in corpus.stacks])

        def sample(count: int) -> tuple[Floats, NDArray[np.int64]]:
            rows = rng.choice(len(shares), count, p=shares)
            picks = zip(rows, rng.integers(sizes[rows]), strict=True)
            images = np.stack([corpus.stacks[row][index] for row, index in picks])
            return images, corpus.classes[rows].astype(np.int64)

        def draw() -> tuple[Floats, NDArray[np.int64]]:
            images, classes = sample(_BATCH)
            return (images - centre) / scale, classes

        images, _ = sample(_BATCH * _FEWEST_STEPS)
        centre = images.mean(axis=0)
        scale = float((images - centre).std()) or 1.0
        pace = min(1, math.sqrt(Design().cost(centre.shape) / design.cost(centre.shape)))
        steps = math.ceil(pace * self.epochs * max(len(set(corpus.speakers)), _FEWEST_STEPS))
        classes, seed = int(corpus.classes.max()) + 1, int(self.random_state)
        weights = _backend().train(design, centre.shape, classes, draw, steps, seed)
        return _Network(design, centre, scale, weights)


@dataclass(frozen=True)
class _Corpus:
    """Recordings, each with the index of its class and of its speaker."""

    stacks: list[Floats]
    classes: NDArray[np.intp]
    speakers: NDArray[np.intp]

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)([self.stacks[i] for i in rows], self.classes[rows], self.speakers[rows])

    def shares(self) -> NDArray[np.float64]:
        """Weigh recordings by length, so that classes, and speakers within each, weigh the same."""
        pairs = np.column_stack([self.classes, self.speakers])
        cells, cell = np.unique(pairs, axis=0, return_inverse=True)
        cell, sizes = cell.ravel(), np.array([len(stack) for stack in self.stacks])
        balance = compute_sample_weight("balanced", cells[:, 0])
        shares = sizes * (balance / np.bincount(cell, sizes))[cell]
        return shares / shares.sum()


@dataclass(frozen=True)
class _Network:
    """Trained weights, and the mean image and spread that standardise their input."""

    design: Design
    centre: Floats
    scale: float
    weights: dict[str, Floats]

    def pooled(self, stacks: list[Floats], speakers: NDArray[np.intp]) -> NDArray[np.float64]:
        pieces = [
            (speaker, stack[first : first + _BATCH])
            for speaker, stack in zip(speakers, stacks, strict=True)
            for first in range(0, len(stack), _BATCH)
        ]
        batches = ((images - self.centre) / self.scale for _, images in pieces)
        found = _backend().probabilities(self.design, self.centre.shape, self.weights, batches)
        sums = np.zeros((speakers.max(initial=0) + 1, len(self.weights["output_bias"])))
        for (speaker, _), probabilities in zip(pieces, found, strict=True):
            sums[speaker] += probabilities.sum(axis=0, dtype=np.float64)
        with np.errstate(invalid="ignore"):
            return (sums / sums.sum(axis=1, keepdims=True))[speakers]


def _backend() -> ModuleType:
    return import_extra("fastvoice.models.cnn_network", "cnn", "the CNN")


def _checked(X: Sequence[ArrayLike], image: tuple[int, ...] | None = None) -> list[Floats]:
    stacks = [np.asarray(stack, dtype=np.float32) for stack in X]
    for row, stack in enumerate(stacks):
        image = image or stack.shape[1:]
        if stack.ndim != 3 or stack.shape[1:] != image:
            raise ValueError(
                f"recording {row} is shaped {stack.shape}; the CNN takes one array of "
                "(transitions, bins, frames) per recording, all with the same bins and frames"
            )
        if not np.isfinite(stack).all():
            raise ValueError(f"the spectrograms of recording {row} are not finite")
    return stacks


def _one_each(name: str, values: ArrayLike, stacks: list[Floats]) -> np.ndarray:
    if (array := np.asarray(values)).shape != (len(stacks),):
        raise ValueError(f"{name} is shaped {array.shape}, but there are {len(stacks)} recordings")
    return array


def _speakers(groups: ArrayLike | None, stacks: list[Floats]) -> NDArray[np.intp]:
    if groups is None:
        return np.arange(len(stacks))
    return np.unique(_one_each("groups", groups, stacks), return_inverse=True)[1]
