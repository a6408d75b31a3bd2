"""Import paths of earlier releases, which go on working. Nothing in the library uses them."""

import sys
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# From a released module to those that now hold its names, and from a released name to its new one. All are in `lib`.
MOVED = {
    "ablation": "bench",
    "ablation.factors": "bench.factors evaluation.models",
    "ablation.fits": "bench.fits",
    "ablation.sources": "bench.fits",
    "ablation.study": "bench.ablation",
    "advice": "bench",
    "advice.comparison": "bench.comparison",
    "advice.conclusion": "bench.conclusion",
    "advice.own": "experiments.live",
    "advice.quick": "bench.quick",
    "advice.quick:MODELS": "evaluation.models:LABELS",
    "advice.splits": "evaluation.splits",
    "advice.summaries": "bench.summaries",
    "classifiers.baselines": "classifiers.named",
    "classifiers.ensemble": "classifiers.named",
    "classifiers.esn": "classifiers.named classifiers.frozen",
    "classifiers.inputs:Reused": "classifiers.inputs:EmbeddedOnce",
    "classifiers.linear": "classifiers.frozen",
    "classifiers.linear:FrozenEncoderClassifier": "classifiers.frozen:FrozenClassifier",
    "classifiers.networks:drawn": "classifiers.networks:with_random_weights",
    "classifiers.random_encoders": "classifiers.named",
    "classifiers.vectors": "classifiers.base",
    "corpora.reading.audit": "corpora.reading.labelled",
    "corpora.reading.decoding": "corpora.reading.formats",
    "corpora.reading.examples": "corpora.reading.labelled",
    "corpora.reading.limits": "corpora.reading.grid corpora.reading.labelled",
    "corpora.reading.names": "corpora.reading.columns",
    "corpora.reading.prefixed": "corpora.reading.formats",
    "corpora.reading.profiles": "corpora.reading.columns",
    "corpora.reading.writing": "corpora.reading.rows",
    "devices:sent": "devices:to_device",
    "experiments.bi_esn": "experiments.di_sarli.bi_esn",
    "experiments.claims": "experiments.di_sarli.claims",
    "experiments.cluster": "evaluation.workers",
    "experiments.costs": "experiments.di_sarli.costs",
    "experiments.di_sarli": "experiments.di_sarli.runs",
    "experiments.gaps": "experiments.pilault.gaps",
    "experiments.live": "evaluation.fits",
    "experiments.pilault": "experiments.pilault.runs",
    "experiments.statistics": "experiments.records evaluation.intervals evaluation.fits",
    "experiments.store": "experiments.records evaluation.store",
    "experiments.summary_claims": "experiments.pilault.claims",
    "experiments.tuning": "experiments.di_sarli.tuning",
    "experiments.workers": "evaluation.workers",
    "files:CHUNK": "downloads:CHUNK",
    "files:TIMEOUT": "downloads:TIMEOUT",
    "hred.attention:COVERAGE_PACE": "hred.attention:PACE",
    "hred.beam:GROUP": "hred.fast:GROUP",
    "hred.inputs": "hred.batches",
    "hred.scores": "evaluation.summaries",
    "hred.softmax": "hred.fast",
    "readouts:Ridge": "readouts.linear:Readout",
    "readouts.calibration": "readouts.linear",
    "readouts.cholesky": "readouts.algebra",
    "readouts.ridge:Ridge": "readouts.linear:Readout",
    "reservoirs.encoding": "reservoirs.fast",
    "reservoirs.kernel": "reservoirs.fast",
    "reservoirs.update": "reservoirs.fast",
    "widgets.attention": "widgets.classifiers",
    "widgets.chooser": "widgets.file_controls",
    "widgets.classifier": "widgets.classifiers",
    "widgets.explorer": "widgets.summarizers",
    "widgets.imbalance": "widgets.classifiers",
    "widgets.own": "widgets.user_data",
    "widgets.resumable:ResumablePanel": "widgets.panel:Panel",
    "widgets.saver": "widgets.file_controls",
    "widgets.training": "widgets.summarizers",
    "widgets.worker": "widgets.panel",
}
_MODULES = {f"lib.{old.partition(':')[0]}" for old in MOVED}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # gone, or nothing but a folder that an update left behind
            return ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    """Runs the module's file if it still has one, and gives it a `__getattr__` for the names that it has lost."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        old, own = module.__name__.removeprefix("lib."), vars(module).get("__getattr__")

        def find(name: str) -> Any:
            if new := MOVED.get(f"{old}:{name}"):
                home, _, name = new.partition(":")
                return getattr(import_module(f"lib.{home}"), name)
            if own:
                return own(name)
            is_submodule = self.path and PathFinder.find_spec(name, vars(module).get("__path__", []))
            for home in [] if name.startswith("_") or is_submodule else MOVED.get(old, "").split():
                found = getattr(import_module(f"lib.{home}"), name, None)
                if found is not None and not isinstance(found, ModuleType):
                    return found
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        module.__getattr__ = find  # type: ignore[method-assign]
