"""Copy Table 1's four summarisers from the cache to data/checkpoints, each with the decoding chosen for it."""

from lib.experiments.pilault.runs import best_decodings, table_models
from lib.experiments.recorder import Recorder
from lib.experiments.records import results_folder
from lib.files import study_folder
from lib.hred import Decoding


def main() -> None:
    record = Recorder(results_folder(), "news-table")
    runs = table_models(record)
    for run, decoding in zip(runs, best_decodings(record, runs), strict=True):
        model = run.model()
        model.decoding_ = Decoding(**decoding)
        model.save(study_folder() / "data" / "checkpoints" / run.label, half=True)


if __name__ == "__main__":
    main()
