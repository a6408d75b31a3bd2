"""The names in the ladder's records."""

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
