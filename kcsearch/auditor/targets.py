"""How to call each kind of target, as Python text: what the audit runs is what its printed tests hold."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from kcsearch.auditor.problem import Problem
from kcsearch.errors import InputError

PROGRAM = "exec:"
PREDICTED_ROWS = "X[::-2]"  # neither all the rows nor in their order, so that `predict` cannot repeat `labels_`
OTHER_ROWS = "X[::-1] / 2 + 1"  # other points of the same shape, to disturb any state that the target keeps
KEYWORDS = {  # the names under which implementations take each argument
    "k": ("n_clusters", "k", "num_clusters", "n_components"),
    "seed": ("random_state", "seed"),
    "init": ("init",),
    "restarts": ("n_init", "restarts", "n_restarts"),
    "weights": ("sample_weight", "weights"),
}


@dataclass(frozen=True)
class Target:
    imports: str
    template: str  # sets centers, labels and cost; {seed} stands for keywords["seed"] where the problem has a seed
    keywords: dict[str, str]  # the arguments that the target takes
    documented: dict[str, str] = field(default_factory=dict)  # by check: what the library says that it does instead
    estimator: bool = False

    def takes(self, problem: Problem) -> bool:
        return _arguments(problem) - {"seed"} <= self.keywords.keys()

    def code(self, problem: Problem) -> str:
        given = _arguments(problem) & self.keywords.keys()
        values = dict.fromkeys([*KEYWORDS, "refit", "patient"], "") | {name: self.keywords[name] for name in given}
        if self.estimator and "init" in given:  # scikit-learn's convention: a given start is run once
            values["restarts"] = self.keywords.get("restarts", "").replace("=restarts", "=1")
        return self.template.format(**values, start="init" if "init" in given else "k")


def _arguments(problem: Problem) -> set[str]:
    given: dict[str, Any] = {"init": problem.centers, "restarts": problem.restarts, "weights": problem.weights}
    given |= {"refit": problem.refit or None, "patient": problem.patient or None}
    return {"seed"} | {name for name, value in given.items() if value is not None}


LIBRARIES = {
    "scipy": Target(
        "from scipy.cluster.vq import kmeans, vq",
        "centers, cost = kmeans(X, {start}{restarts}{seed})\nlabels = vq(X, centers)[0]",
        {"seed": ", rng=seed", "init": "", "restarts": ", iter=restarts"},
        {
            "cost": "the distortion is the mean distance, not squared",
            "clusters": "centres that have no points are removed",
            "means": "it stops when the mean distance changes by at most `thresh`, an absolute 1e-5",
        },
    ),
    "faiss": Target(
        "import faiss",
        "model = faiss.Kmeans(X.shape[1], k, min_points_per_centroid=1{patient}{restarts}{seed})\n"
        "cost = model.train(X{weights}{init})\n"
        "centers, labels = model.centroids, model.assign(X)[1]",
        {
            "seed": ", seed=seed",
            "init": ", init_centroids=init.astype(np.float32)",
            "patient": ", niter=100, max_points_per_centroid=10**6",
            "restarts": ", nredo=restarts",
            "weights": ", weights=weights.astype(np.float32)",
        },
        {
            "cost": "the objective is that of the last iteration, on the training sample",
            "means": "it runs at most `niter` iterations, on at most `max_points_per_centroid` points a centre",
        },
    ),
    "kcsearch": Target(
        "from kcsearch import kmeans",
        "result = kmeans(X, k{restarts}{seed}{init}{weights})\n"
        "centers, labels, cost = result.centers, result.labels, result.cost",
        {name: f", {name}={name}" for name in ("seed", "init", "restarts", "weights")},
    ),
}


def load(target: str | Callable[..., Any]) -> tuple[Target, dict[str, Any]]:
    """Imports the target. Returns how to call it, and the names that the call needs."""
    if not isinstance(target, str):
        name = getattr(target, "__name__", "")
        name = name if name.isidentifier() else "implementation"
        return _describe(target, getattr(target, "__module__", "your_module"), name)
    if target.startswith(PROGRAM):
        imports = f"from kcsearch.auditor.program import Program\n\nprogram = Program({target.removeprefix(PROGRAM)!r})"
        keywords = {name: f", {name}={name}" for name in ("seed", "init", "weights")}
        known: Target | None = Target(imports, "centers, labels, cost = program(X, k{seed}{init}{weights})", keywords)
    else:
        known = LIBRARIES.get(target)
    if known:
        names: dict[str, Any] = {}
        exec(known.imports, names)
        return known, names
    module, _, name = ("sklearn.cluster:KMeans" if target == "sklearn" else target).partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), name]):
        raise InputError(f"a target is sklearn, {', '.join(LIBRARIES)}, module:name or {PROGRAM}COMMAND")
    return _describe(getattr(import_module(module), name), module, name)


def _describe(implementation: Any, module: str, name: str) -> tuple[Target, dict[str, Any]]:
    alias = "implementation" if name in {*KEYWORDS, "X", "np", "model", "centers", "labels", "cost"} else name
    imports = f"from {module} import {name}" + (f" as {alias}" if alias != name else "")
    inner = implementation.func if isinstance(implementation, partial) else implementation
    if inspect.isclass(inner) and hasattr(inner, "fit"):
        return _estimator(implementation, inner, imports, alias), {alias: implementation}
    if not callable(implementation) or "seed" not in (keywords := _keywords(implementation)):
        raise InputError(f"{name} is neither an estimator class nor a function f(X, k, *, seed, init=None)")
    keywords.pop("k", None)
    template = f"{{refit}}centers, labels, cost = {alias}(X, k{{seed}}{{init}}{{restarts}}{{weights}})"
    keywords["refit"] = f"{alias}({OTHER_ROWS}, k, seed=seed)\n"
    return Target(imports, template, keywords), {alias: implementation}


def _estimator(constructor: Any, cls: Any, imports: str, name: str) -> Target:
    keywords = _keywords(constructor, passed_on=("n_clusters", "random_state", "init"))
    keywords.pop("weights", None)
    keywords |= {key: text for key, text in _keywords(cls.fit, passed_on=()).items() if key == "weights"}
    template = (
        f"model = {name}({keywords.pop('k', 'k').removeprefix(', ')}{{init}}{{restarts}}{{seed}})\n"
        "{refit}model.fit(X{weights})\n"
        "centers, labels, cost = model.cluster_centers_, model.labels_, getattr(model, 'inertia_', None)"
    )
    if hasattr(cls, "predict"):
        template += f"\npredicted = model.predict({PREDICTED_ROWS})"
    documented = {}
    if cls.__module__.startswith("sklearn."):
        documented["converged"] = "it stops when the centres move by less than `tol`, relative to the variance"
    return Target(imports, template, keywords | {"refit": f"model.fit({OTHER_ROWS})\n"}, documented, estimator=True)


def _keywords(function: Any, passed_on: tuple[str, ...] = ("seed", "init")) -> dict[str, str]:
    """The arguments that `function` takes. One with **kwargs is taken to accept those `passed_on`."""
    parameters = inspect.signature(function).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    names = [*(passed_on if open_ended else ()), *parameters]  # a declared name comes later, and wins
    return {key: f", {name}={key}" for name in names for key, synonyms in KEYWORDS.items() if name in synonyms}
