"""The study's classifiers, under the labels that every table and figure gives them."""

from typing import Any, NamedTuple

from lib import classifiers

MAJORITY = "Majority class"
PRETRAINED = "Pretrained encoder"  # a transformer that others trained: a yardstick, and none of the study's models


class Model(NamedTuple):
    kind: str  # its class in `lib`
    short: str = ""  # what `quick_fit` and the command call it, if they offer it
    units: int = 0  # a hidden size that is small enough to sweep while you wait
    settings: tuple[tuple[str, Any], ...] = ()  # what tells it from another of its kind

    def build(self, **settings: Any) -> Any:
        return getattr(classifiers, self.kind)(**dict(self.settings) | settings)

    def small(self) -> Any:
        return self.build(hidden_size=self.units) if self.units else self.build()


MODELS = {
    "TF-IDF + SVM": Model("TfidfClassifier", "tfidf"),
    "Character TF-IDF": Model("TfidfClassifier", "characters", settings=(("terms", "characters"),)),
    "Mean embedding": Model("MeanEmbeddingClassifier", "mean"),
    "Random projections": Model("RandomProjectionClassifier", units=512),
    "Random LSTM": Model("RandomLSTMClassifier", units=256),
    "Bi-ESN": Model("BiESNClassifier", "esn", 256),
    "Bi-ESN ensemble": Model("BiESNEnsemble", units=256),
    "Bi-ESN-Att": Model("BiESNAttentionClassifier", "attention", 128),
    "Frozen mix": Model("AutoClassifier", "auto"),
    "Bi-GRU": Model("BiGRUClassifier", "gru", 32),
}
LABELS = {model.short: label for label, model in MODELS.items() if model.short} | {"pretrained": PRETRAINED}
COUNTING = ("tfidf", "characters")  # they need no embeddings
COMPARED = ("tfidf", "characters", "mean", "esn", "auto", "gru")  # by default, from the simplest up
