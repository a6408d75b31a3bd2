import pandas as pd
import pytest

import lib
from lib.corpora import published
from lib.support import files

PUBLISHED = {"mr": (10_662, 2), "subj": (10_000, 2), "banking77": (13_083, 77), "sick": (9927, 3), "r8": (7674, 8)}
STAND_INS = {
    "mr": (
        b"0 dull \x85 so dull . \n1 caf\xe9 fun \n" * 8,
        {("dull … so dull .", "negative"), ("café fun", "positive")},
    ),
    "r8": (b"earn\tnet up\nship\tport shut \n" * 5, {("net up", "earn"), ("port shut", "ship")}),
    "banking77": (
        b"text,category\r\n" + b'"\nLost, it is\n",lost\r\nNA,other\r\n' * 5,
        {("Lost, it is", "lost"), ("NA", "other")},
    ),
    "sick": (
        b"pair_ID\tsentence_A\tsentence_B\tentailment_judgment\r\n1\tGo, he said\tHe spoke \tENTAILMENT\r\n",
        {("Go, he said", "He spoke", "entailment")},
    ),
}


def every_row(data):
    return pd.concat([data.train, data.validation, data.test])


@pytest.mark.parametrize("name", STAND_INS)
def test_a_file_of_the_published_shape_is_read(name, tmp_path, monkeypatch):
    content, rows = STAND_INS[name]
    (path := tmp_path / "file").write_bytes(content)
    monkeypatch.setattr(published, "files_of", lambda name: [path] * len(published.sources(name)[0]))
    assert set(every_row(lib.load_dataset(name)).itertuples(index=False)) == rows


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_real_corpus_is_whole_and_any_prefix_is_mixed(real, name):
    data, (rows, classes) = real(name), PUBLISHED[name]
    assert sum(data.sizes.values()) == rows and set(data.test.label) == set(data.train.label)
    assert data.train.label.nunique() == classes and data.test.label[:200].nunique() > 0.7 * classes
    assert name not in ("mr", "subj") or every_row(data).text.nunique() > rows - 5


def test_trecs_fine_classes_refine_the_coarse_ones(real):
    coarse, fine = every_row(real("trec")), every_row(real("trec-fine"))
    assert fine.text.equals(coarse.text) and fine.label.nunique() == 50
    assert fine.label.str.split(":").str[0].tolist() == coarse.label.tolist()


@pytest.mark.downloads
@pytest.mark.parametrize("name", PUBLISHED)
def test_each_real_address(online, name):
    files.obtain(name, *published.sources(name))
    assert sum(lib.load_dataset(name).sizes.values()) == PUBLISHED[name][0]
