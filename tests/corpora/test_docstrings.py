import pandas as pd
import pytest

import lib
from lib.corpora import docstrings


def test_subjects_are_balanced_clean_and_split_by_module():
    data, module_of = lib.load_dataset("docstrings"), docstrings._entries().set_index("summary").module
    splits = data.train, data.validation, data.test
    for split in splits:
        assert set(split.label) == set(docstrings.SUBJECTS)
        assert split.label.value_counts().nunique() == 1
        assert not split.text.str.contains(r"[`*>={}\n]").any()
    modules = [set(module_of[split.text]) for split in splits]
    assert sum(map(len, modules)) == len(set.union(*modules))
    assert len(data.train) > 4362


def test_pairs_are_labelled_by_whether_they_share_a_docstring():
    pairs, body_of = (
        lib.load_dataset("docstrings", task="pairs").train,
        docstrings._entries().set_index("summary").article,
    )
    shared = pd.Series([body_of[p].startswith(h) for p, h in zip(pairs.premise, pairs.hypothesis, strict=True)])
    assert (shared == (pairs.label == "same")).mean() > 0.999
    assert (pairs.label == "same").mean() == 0.5


def test_summaries_have_a_body():
    articles = lib.load_dataset("docstrings", task="summaries").train
    assert list(articles) == ["article", "summary"]
    assert articles.article.str.split().str.len().min() >= 6


@pytest.mark.parametrize(
    ("docstring", "expected"),
    [
        ("Fold a :class:`~pkg.Sheet` in ``half_size``.", ("Fold a Sheet in half size.", "")),
        (
            "Fold the sheet\n    in two.\n\n    The crease runs along the longer side.\n\n    >>> fold(sheet)\n",
            ("Fold the sheet in two.", "The crease runs along the longer side."),
        ),
        ("Same as fold(sheet, 2) but quicker.", None),
        ("Too short.", None),
    ],
)
def test_code_and_markup_are_removed(docstring, expected):
    assert docstrings._summary_and_body(docstring) == expected


def test_a_library_is_read_without_being_imported(tmp_path, monkeypatch):
    (tmp_path / "untouched").mkdir()
    (tmp_path / "untouched" / "__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(docstrings._sources("untouched")) == [("untouched/__init__.py", "raise SystemExit")]
