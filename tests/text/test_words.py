import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib.support.files import cache_folder
from lib.text import tokenised
from lib.text.tokenised import tokenise
from lib.text.words import as_typed, readable, sentences, spaced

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
    assert readable(spaced(text).split(), like=f"So {text} {text.split()[0].lower()}") == text.strip()


def test_an_article_is_shown_as_typed():
    text = 'The River\n***\nIt said "the river." "No - never."'
    assert "".join(as_typed(spaced(text).split(), text)) == 'The River. It said "the river." "No - never."'


def test_wrapped_text_has_the_sentences_that_it_had_before():
    text = "The council heard from Mayor Jones, who said that 3 bridges in Leeds would close. It was late. " * 9
    for width in (20, 31, 72):
        assert sentences("A headline\n\n" + textwrap.fill(text, width)) == sentences("A headline\n" + text)


@given(st.text(), st.integers(1, 9))
def test_any_text_has_whole_sentences_and_a_limit_only_cuts(text, limit):
    whole = [token for sentence in sentences(text) for token in sentence]
    assert all(sentences(text)) and all(token.split() == [token] for token in whole)
    assert [token for sentence in sentences(text, limit) for token in sentence] == whole[:limit]
    assert bool(readable(whole, text)) == bool(whole)
    assert [piece.strip().lower() for piece in as_typed(whole, text)] == whole


def test_arrays_hold_the_words_the_sentences_and_the_cuts():
    texts = tokenise(["A b. C d e. F", "A bee", ""], ["Bee c d", "", "A"], (5, 4))
    numbers, lengths = texts.article(0)
    assert [texts.words[n] for n in numbers] == ["a", "b.", "c", "d", "e."] and lengths.tolist() == [5]
    assert tokenise(["Go on. Go far away."], [""], (5, 4)).article(0)[1].tolist() == [3, 2]
    assert tokenise(["Go on. Go far away."], [""], (3, 4)).article(0)[1].tolist() == [3]
    assert texts.lengths.tolist() == [[5, 4], [3, 0], [0, 2]]
    assert texts.cut.tolist() == [[True, False], [False, False], [False, False]]
    assert texts.counts()[texts.words.index("a")] == 3


def test_many_rows_are_tokenised_once_and_mapped_and_a_damaged_cache_is_made_again(monkeypatch):
    monkeypatch.setattr(tokenised, "CACHE_FROM", 2)
    rows = ["One two.", "Three."], ["Two.", "One."], (400, 100)
    expected = np.array(tokenise(*rows).numbers)
    with monkeypatch.context() as briefly:
        briefly.setattr(tokenised, "_write", None)
        assert isinstance(tokenise(*rows).numbers, np.memmap)
    assert len(tokenise(*rows[:2], (1, 1)).numbers) == 4
    for path in (cache_folder() / "tokens").glob("*.int32"):
        path.write_bytes(b"1234")
    assert np.array_equal(tokenise(*rows).numbers, expected)
