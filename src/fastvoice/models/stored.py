"""Fitted estimators as plain arrays and a description, and back again with every shape checked."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, TypeAlias

import numpy as np

from fastvoice.models.cnn import TransitionCNN
from fastvoice.models.ensemble import SETUPS, Member, TaskEnsemble
from fastvoice.models.network import Layers
from fastvoice.models.portions import ALL, Portion
from fastvoice.models.rows import Floats, Scaler
from fastvoice.models.speaker_svm import SpeakerSVM
from fastvoice.models.svm import SearchedSVM

Estimator: TypeAlias = TaskEnsemble | SpeakerSVM | TransitionCNN
Json: TypeAlias = dict[str, Any]  # Unchecked, until `names` or `number` has read it.
Arrays: TypeAlias = dict[str, np.ndarray]
Packed: TypeAlias = tuple[Json, Arrays]


def can_pack(estimator: Estimator) -> bool:
    if isinstance(estimator, TaskEnsemble):
        return all(isinstance(member.regressor, Layers) for member in estimator.members_.values())
    return isinstance(estimator, TransitionCNN) or isinstance(estimator.svm_, SearchedSVM)


def pack(estimator: Estimator) -> Packed:
    if not can_pack(estimator):
        raise ValueError(
            "only the network, ridge, the SVM and the CNN can be saved; others need a pickle"
        )
    if isinstance(estimator, TransitionCNN):
        return {"kind": "cnn"}, estimator.to_arrays()
    if isinstance(estimator, TaskEnsemble):
        return _pack_ensemble(estimator)
    return _pack_svm(estimator)


def unpack(description: Json, arrays: Arrays, features: tuple[str, ...], classes: int) -> Estimator:
    kind, reader = description["kind"], _Reader(arrays, len(features))
    estimator: Estimator
    if kind == "cnn":
        estimator = TransitionCNN.from_arrays(arrays)
        if not np.array_equal(estimator.classes_, np.arange(classes)):
            raise ValueError("its CNN has other classes than it names")
        return estimator
    if kind == "ensemble" and not classes:
        estimator = _unpack_ensemble(description, reader)
    elif kind == "svm" and classes > 1:
        estimator = _unpack_svm(description, reader, classes)
    else:
        raise ValueError(f"it holds an unknown estimator, {kind!r} with {classes} classes")
    estimator.feature_names_in_ = np.array(features, dtype=object)
    estimator.n_features_in_ = len(features)
    return estimator


def names(values: object) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{values!r:.60} should be a list of names")
    return tuple(values)


def number(value: object, least: float = 0.0) -> float:
    if not isinstance(value, int | float) or not isfinite(value) or value < least:
        raise ValueError(f"{value!r:.60} should be a finite number, at least {least:g}")
    return float(value)


@dataclass(frozen=True)
class _Reader:
    arrays: Arrays
    width: int

    def array(self, name: str, *shape: int | None) -> Floats:
        """Read an array of a given shape, in which None stands for any length."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ValueError(f"its array {name!r} should hold finite numbers of shape {shape}")
        return array.astype(float)

    def scaler(self, name: str) -> Scaler:
        return Scaler(*self.array(name, 2, self.width))


def _pack_scaler(scaler: Scaler) -> Floats:
    return np.stack([scaler.mean, scaler.gain])


def _pack_ensemble(ensemble: TaskEnsemble) -> Packed:
    members, arrays = [], {}
    for i, ((sex, task), member) in enumerate(ensemble.members_.items()):
        layers = member.regressor
        members.append({"sex": sex, "task": task, "layers": len(layers.weights)})
        arrays[f"{i}.scaler"] = _pack_scaler(member.scaler)
        arrays[f"{i}.score"] = np.array([member.offset, member.spread])
        for k, (weight, bias) in enumerate(zip(layers.weights, layers.biases, strict=True)):
            arrays[f"{i}.weight{k}"], arrays[f"{i}.bias{k}"] = weight, bias
    description = {
        "kind": "ensemble",
        "setup": ensemble.setup,
        "selected_tasks": ensemble.selected_tasks_,
        "members": members,
    }
    return description, arrays


def _unpack_ensemble(description: Json, reader: _Reader) -> TaskEnsemble:
    ensemble = TaskEnsemble(setup=description["setup"])
    ensemble.selected_tasks_ = list(names(description["selected_tasks"]))
    ensemble.members_ = {}
    for i, member in enumerate(description["members"]):
        weights, biases, width = [], [], reader.width
        depth = int(number(member["layers"], 1))
        for k in range(depth):
            weights.append(reader.array(f"{i}.weight{k}", width, 1 if k == depth - 1 else None))
            width = weights[-1].shape[1]
            biases.append(reader.array(f"{i}.bias{k}", width))
        sex, task = names([member["sex"], member["task"]])
        offset, spread = reader.array(f"{i}.score", 2)
        layers = Layers(tuple(weights), tuple(biases))
        ensemble.members_[sex, task] = Member(reader.scaler(f"{i}.scaler"), offset, spread, layers)
    if ensemble.setup not in SETUPS or ("", "") not in ensemble.members_:
        raise ValueError("its ensemble has an unknown set-up, or no regressor for all rows")
    return ensemble


def _pack_svm(classifier: SpeakerSVM) -> Packed:
    svm = classifier.svm_
    description = {
        "kind": "svm",
        "tasks": list(classifier.task_scalers_),
        "usual_tasks": classifier.usual_tasks_,
        "portion": {"tasks": classifier.portion_.tasks, "takes": dict(classifier.portion_.takes)},
        **svm.best_params_,
    }
    arrays = {
        "task_scalers": np.stack([_pack_scaler(s) for s in classifier.task_scalers_.values()]),
        "scaler": _pack_scaler(classifier.scaler_),
        "support_vectors": svm.support_vectors_,
        "dual_coefficients": svm.dual_coef_,
        "intercepts": svm.intercept_,
    }
    return description, arrays


def _unpack_svm(description: Json, reader: _Reader, classes: int) -> SpeakerSVM:
    classifier, svm, machines = SpeakerSVM(), SearchedSVM(), 1 if classes == 2 else classes
    svm.n_features_in_ = reader.width
    svm.support_vectors_ = reader.array("support_vectors", None, reader.width)
    svm.dual_coef_ = reader.array("dual_coefficients", len(svm.support_vectors_), machines)
    svm.intercept_ = reader.array("intercepts", machines)
    svm.best_params_ = classifier.best_params_ = {k: number(description[k]) for k in ("C", "gamma")}
    svm.classes_ = classifier.classes_ = np.arange(classes)
    tasks = names(description["tasks"])
    if "" not in tasks:
        raise ValueError("it lacks the scaling for unseen tasks")
    scalers = reader.array("task_scalers", len(tasks), 2, reader.width)
    classifier.task_scalers_ = {task: Scaler(*s) for task, s in zip(tasks, scalers, strict=True)}
    classifier.usual_tasks_ = number(description["usual_tasks"], 1)
    # Version 1 averaged all of a visit's rows at once.
    portion = description.get("portion", {"tasks": ALL, "takes": {}})
    takes = {task: int(number(count, 1)) for task, count in portion["takes"].items()}
    classifier.portion_ = Portion(int(number(portion["tasks"], 1)), takes)
    classifier.scaler_, classifier.svm_ = reader.scaler("scaler"), svm
    return classifier
