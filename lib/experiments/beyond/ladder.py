"""What training buys a classifier: on nine tasks, a ladder of frozen additions from the Bi-ESN to the trained GRU."""

from itertools import product

from lib.experiments.beyond import rival
from lib.experiments.di_sarli.tuning import resized
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run

TASKS = {
    "trec": "TREC",
    "trec-fine": "TREC, 50 classes",
    "sms": "SMS",
    "mr": "MR",
    "subj": "SUBJ",
    "banking77": "Banking77",
    "r8": "R8",
    "sick": "SICK",
    "snli": "SNLI",
}
PAIRS = ("sick", "snli")
SEEDS = 5
FIRST, MIX, GRU, WIDE = "Bi-ESN", "Frozen mix", "Bi-GRU", "Wide Bi-ESN"
BASELINES = {"TF-IDF + SVM": "words", "Character TF-IDF": "characters"}
# Each rung's label, and the switch of `AutoClassifier` that it adds. The last rung is the whole mix.
RUNGS = {"+ choice of readout": "reservoir", "+ mean vector": "mean", "+ n-grams": "ngrams"}
# Their searches ran on another machine. So did SNLI's, but there the GRU never draws level, whatever the machine.
RETIMED = ("trec", "sms")
TABLE = {"embeddings": "minilm"}


def ladder(record: Recorder) -> None:
    """Nine tasks: TF-IDF, the Bi-ESN, each frozen addition in turn and the tuned Bi-GRU, on the test sets."""
    for task in TASKS:
        record.each([Run(name, task, "TfidfClassifier", {"terms": t}, 0, "test") for name, t in BASELINES.items()])
    record.each([run for seed, task in product(range(SEEDS), TASKS) for run in rungs(task, seed)])
    for task in TASKS:
        rival.gru_on_test(record, task, SEEDS)


def width(record: Recorder) -> None:
    """The ladder's control: its first rung with as many features as the mix has dense ones, and one seed."""
    for task in TASKS:
        narrow = record.beside("tasks-ladder")(rungs(task, 0)[0])
        settings = narrow["run"]["settings"] | {"ridge": float(f"{narrow['results']['penalty']:.3g}")}
        record(Run(WIDE, task, "BiESNClassifier", resized(settings, 1600 if task in PAIRS else 3200), 0, "test"))


def rungs(task: str, seed: int) -> list[Run]:
    """The first has the very reservoirs that the mix draws, so each step adds one thing and changes nothing else."""
    runs = [Run(FIRST, task, "BiESNClassifier", TABLE | {"hidden_size": 250 if task in PAIRS else 1000}, seed, "test")]
    switches = dict.fromkeys(["reservoir", "mean", "ngrams", "maximum", "alignment"], False)
    for label, switch in RUNGS.items():
        switches[switch] = True
        runs.append(Run(label, task, "AutoClassifier", TABLE | switches, seed, "test"))
    return [*runs, Run(MIX, task, "AutoClassifier", TABLE, seed, "test")]


def race(record: Recorder) -> None:
    """Seconds to fit the frozen mix, and the tuned Bi-GRU's learning curve, on one machine and on validation data."""
    for task in TASKS:
        record(Run(MIX, task, "AutoClassifier", TABLE))
        if task in RETIMED:
            record(Run(GRU, task, "BiGRUClassifier", rival.tuned_gru(record, task)))
        else:
            rival.tuned_gru(record, task)
