import textwrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib.support.files import cache_folder
from lib.text import tokenised
from lib.text.tokenised import tokenise
from lib.text.words import sentences, spaced, written

RAW = """Two-goal Mr. O'Neill didn't cost £1.5m\nHe said: "I can't, it's the U.S. cup." We cannot go!"""
ONE_FORM = """two - goal mr. o'neill did n't cost £ 1.5m .
he said : " i ca n't , it 's the u.s. cup . "
we can not go !"""


@pytest.mark.parametrize(
    "text",
    [
        RAW,
        RAW.replace("\n", "\r\n\r\n").replace("'", "’").replace(': "', ": “").replace('"', "”"),
        ONE_FORM.replace("\n", " "),
        "two-goal mr. o'neill did n't cost £1.5m . he said : `` i ca n’t , it’s the u.s. cup . '' we can not go !",
        RAW.replace(" cost", "\ncost").replace(" the", "\u200b\u00a0the"),
    ],
)
def test_every_form_of_a_text_gives_the_same_tokens(text):
    assert spaced(text) == ONE_FORM


@pytest.mark.parametrize(
    "text",
    [
        "Two-goal Ings didn't score £1m (or 2,000.5%) – a pity.",
        'He said: "the U.S. is big."\n"Why?" ',
        "The boys' iPhone was 'lost' at 3:30 p.m.",
        "Mr Bush hid in a bush, and the US told us.",
        "It was -5, up .5% - or 1½ in 10² - for the No. 1.",
        "He says 'no' today.\n'Why,' she asked.",
        "今日は雨です。",
        "Привет, мир!\nЭто Маша?",
    ],
)
def test_tokens_are_written_back_as_they_were(text):
    assert "".join(written(spaced(text).split(), like=f"So {text} {text.split()[0].lower()}")) == text.strip()


def test_wrapped_text_has_the_sentences_that_it_had_before():
    text = "The council heard from Mayor Jones, who said that 3 bridges in Leeds would close. It was late. " * 9
    for width in (20, 31, 72):
        assert sentences("A headline\n\n" + textwrap.fill(text, width)) == sentences("A headline\n" + text)


@given(st.text(), st.integers(1, 9))
def test_any_text_has_whole_sentences_and_a_limit_only_cuts(text, limit):
    whole = [token for sentence in sentences(text) for token in sentence]
    assert all(sentences(text)) and all(token.split() == [token] for token in whole)
    assert [token for sentence in sentences(text, limit) for token in sentence] == whole[:limit]
    assert len(written(whole, text)) == len(whole)


def test_arrays_hold_the_words_the_sentences_and_the_cuts():
    texts = tokenise(["Go on. Go far away.", "A bee", ""], ["Bee go far", "", "Go"], (5, 4))
    article, sentence_of, summary = texts.row(0)
    assert [texts.words[n] for n in [*article, *summary]] == ["go", "on", ".", "go", "far", "bee", "go", "far", "."]
    assert sentence_of.tolist() == [0, 0, 0, 1, 1]
    assert texts.lengths.tolist() == [[5, 4], [3, 0], [0, 2]]
    assert texts.cut.tolist() == [[True, False], [False, False], [False, False]]


@pytest.fixture
def public(monkeypatch):
    table = pd.DataFrame({"article": ["One two.", "Three.", "Four."], "summary": ["Two.", "One.", "Four."]})
    monkeypatch.setattr(tokenised, "CACHE_FROM", 2)
    monkeypatch.setattr(tokenised, "PUBLIC_TABLES", {"train": table.copy()})
    return table


def test_public_rows_are_tokenised_once_and_a_damaged_cache_is_made_again(public):
    rows = public.article[1:], public.summary[1:], (400, 100)
    first, second = tokenise(*rows), tokenise(*rows)
    assert isinstance(second.numbers, np.memmap) and second.words == first.words == ["three", ".", "one", "four"]
    assert len(tokenise(*rows[:2], (1, 1)).numbers) == 4
    for path in cache_folder().rglob("*numbers.npy"):
        path.write_bytes(path.read_bytes()[:-4])
    assert tokenise(*rows).numbers.tolist() == first.numbers.tolist() == [0, 1, 2, 1, 3, 1, 3, 1]


@pytest.mark.parametrize("column", ["article", "summary"])
@pytest.mark.parametrize("row", [0, 3])
def test_a_users_words_are_never_cached_even_among_public_rows(public, column, row):
    public.loc[row] = public.loc[0]
    public.loc[row, column] = "Zorblat."
    for texts in (public.article, public.summary), (list(public.article), list(public.summary)):
        assert "zorblat" in tokenise(*texts, (400, 100)).words
    assert not cache_folder().exists()
