"""Copy summarisers from the cache to data/checkpoints, each with the decoding that was chosen for it."""

import argparse

from lib.experiments.catalogue import run_from
from lib.experiments.plans import read_plans, spell_out
from lib.experiments.summary_runs import SummaryRun
from lib.hred import Decoding
from lib.support.files import study_folder

# Each checkpoint's name, with the experiment and the label of its run.
SHIPPED = {name: ("news-rouge", name) for name in ("trained", "random", "identity", "esn")}
SHIPPED["best-frozen"] = "news-best", "delay + continuation"


def shipped_run(name: str) -> SummaryRun:
    """Validation chose trigram blocking for every model, which tells its run from that with the paper's decoding."""
    experiment, label = SHIPPED[name]
    runs = (run_from(**values) for values in spell_out(read_plans()[experiment]))
    return next(run for run in runs if run.label == label and run.decoding and run.decoding["block_trigrams"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(SHIPPED), help="a model that is not in the cache is trained first")
    only = parser.parse_args().only
    for name in [only] if only else SHIPPED:
        run = shipped_run(name)
        model = run.model()
        model.decoding_ = Decoding(**run.decoding or {})
        model.save(study_folder() / "data" / "checkpoints" / name, half=True)


if __name__ == "__main__":
    main()
