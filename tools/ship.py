"""Copy summarisers from the cache to data/checkpoints, each with the decoding that was chosen for it."""

import argparse
from dataclasses import replace

from lib.experiments.beyond.continuation import best_model
from lib.experiments.pilault.runs import best_decodings, table_models
from lib.experiments.recorder import Recorder
from lib.experiments.records import results_folder
from lib.hred import Decoding
from lib.support.files import study_folder


def main() -> None:
    record = Recorder(results_folder(), "news-table")
    papers = table_models(record)
    decodings = best_decodings(record, papers)
    runs = {run.label: replace(run, decoding=decoding) for run, decoding in zip(papers, decodings, strict=True)}
    runs["best-frozen"] = best_model(record, "delay")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(runs), help="a model that is not in the cache is trained first")
    only = parser.parse_args().only
    for name in [only] if only else runs:
        model = runs[name].model()
        model.decoding_ = Decoding(**runs[name].decoding or {})
        model.save(study_folder() / "data" / "checkpoints" / name, half=True)


if __name__ == "__main__":
    main()
