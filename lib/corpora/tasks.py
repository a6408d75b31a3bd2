"""Classification tasks beyond the papers'. `data/README.md` credits their authors, and gives the splits."""

import csv
from pathlib import Path

import pandas as pd

from lib.corpora.dataset import Dataset
from lib.corpora.published import labelled_lines, split_off
from lib.support.files import Remote, obtain

_SENTENCES = "harvardnlp/sent-conv-torch/d61ded09c99c0199d8c5bca946cd65864de2b296/data"
_FOLDERS = {
    "mr": _SENTENCES,
    "subj": _SENTENCES,
    "banking77": "PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data",
    "sick": "brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014",
    "r8": "yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b/data/R8",
}
_FILES = {
    "mr": {"rt-polarity.all": "b8846c3bbd59241f901efdc58f7c515e4b280ab3561fd1858caa5aa48da95a8a"},
    "subj": {"subj.all": "f3ffbe2aa8e4f3ba3e63e46dce51613854edbca122fb3aa758b9bce047ded23c"},
    "banking77": {
        "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
        "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
    },
    "sick": {
        "SICK_train.txt": "266cf8047149bd1d68138dd30439f3122bff30069740ac6705bb6197d9f1b48e",
        "SICK_trial.txt": "5a88cfb62f8c6bd2a3cce0f2421ba2cb8c2be5ab4a800f6f01e2c64aafb7db56",
        "SICK_test_annotated.txt": "2b8aa806658d6fc23c6824c83776c2d4fee7556000817b5ec0f982861413b7d0",
    },
    "r8": {
        "train.txt": "3ed60c905aaa95b96c3fc4afb6d14ad2e20106c59c5b9dda950dcb3075eecfbe",
        "test.txt": "2ba368c42e6808bc3dc68b8f7879eb07a2810ed137f0b304e2213b689677e561",
    },
}


def published_files(name: str) -> list[Remote]:
    folder = f"https://raw.githubusercontent.com/{_FOLDERS[name]}"
    return [Remote(file, f"{folder}/{file}", digest) for file, digest in _FILES[name].items()]


def load_mr() -> Dataset:
    return _sentences("mr", "MR film reviews", {"0": "negative", "1": "positive"})


def load_subj() -> Dataset:
    return _sentences("subj", "SUBJ sentences", {"0": "subjective", "1": "objective"})


def load_banking77() -> Dataset:
    tables = (pd.read_csv(path, keep_default_na=False) for path in _paths("banking77"))
    labelled, test = (pd.DataFrame({"text": table.text.str.strip(), "label": table.category}) for table in tables)
    return _dataset("banking77", "Banking77 requests", *split_off(labelled, 0.2), test)


def load_sick() -> Dataset:
    def pairs(path: Path) -> pd.DataFrame:
        table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)
        texts = {"premise": table.sentence_A.str.strip(), "hypothesis": table.sentence_B.str.strip()}
        return pd.DataFrame(texts | {"label": table.entailment_judgment.str.lower()})

    return _dataset("sick", "SICK sentence pairs", *map(pairs, _paths("sick")))


def load_r8() -> Dataset:
    labelled, test = (labelled_lines(path.read_text("cp1252"), "\t") for path in _paths("r8"))
    return _dataset("r8", "R8 news stories", *split_off(labelled, 0.2), test)


def _sentences(name: str, title: str, classes: dict[str, str]) -> Dataset:
    """These have no official split."""
    table = labelled_lines(_paths(name)[0].read_text("cp1252"), " ")
    labelled, test = split_off(table.assign(label=table.label.map(classes)), 0.2)
    return _dataset(name, title, *split_off(labelled, 0.125), test)


def _paths(name: str) -> list[Path]:
    return obtain(name, published_files(name))


def _dataset(name: str, title: str, *splits: pd.DataFrame) -> Dataset:
    """Most of the files are sorted by class. Shuffled, any prefix is a fair sample."""
    train, validation, test = (split.sample(frac=1, random_state=0).reset_index(drop=True) for split in splits)
    return Dataset(name, title, train, validation, test)
