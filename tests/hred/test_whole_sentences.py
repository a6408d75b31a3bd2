from pathlib import Path

import numpy as np
import pytest

import lib
from lib.hred import CutWarning, Trace
from lib.hred.trace import most_attended
from lib.support.files import shipped_study
from lib.text.prose import without_markup

ARTICLES = Path(__file__).parents[1] / "fixtures" / "articles"


@pytest.fixture(scope="module")
def best():
    return lib.load_model(shipped_study() / "data" / "checkpoints" / "best-frozen")


def sentences_in(name):
    """Worked out for each file without our splitter."""
    if name == "abbreviations.txt":
        ends = ["Jan. 5.", "Placeholder.", "Hollow.", "them.", "load.", "report.", "No. 14."]
    else:
        ends = ["."]
    text = (ARTICLES / (name if name.endswith(".txt") else "article.txt")).read_text()
    text = " ".join(text.replace("-\n", "").split())
    for end in ends:
        text = text.replace(f"{end} ", f"{end}\n")
    return text.splitlines()


@pytest.mark.parametrize("path", sorted(ARTICLES.iterdir()), ids=lambda path: path.name)
def test_a_summary_is_sentences_of_the_article_in_its_order(best, path):
    (summary,) = best.summarize(without_markup(path.read_text()), whole_sentences=True)
    lines = summary.splitlines()
    assert lines and lines == [sentence for sentence in sentences_in(path.name) if sentence in lines]


def test_a_sentence_that_the_limit_cuts_is_given_whole(best):
    sentence = "The river rose" + ", and then it rose" * 100 + " no more."
    with pytest.warns(CutWarning):
        assert best.summarize(f"{sentence} It fell.", whole_sentences=True, max_length=5) == [sentence]


@pytest.mark.parametrize(
    ("written", "max_length", "chosen"), [(3, 99, [2]), (4, 99, [0, 2]), (9, 7, [0, 2]), (9, 1, [2])]
)
def test_sentences_are_ranked_by_attention_for_each_token_and_taken_to_the_summarys_length(written, max_length, chosen):
    article = ["Ann ran home.", "Bob sat down on it.", "Cy left."]  # of 4, 6 and 3 tokens
    attention = np.tile(np.repeat([0.3 / 4, 0.4 / 6, 0.3 / 3], [4, 6, 3]), (written, 1))
    trace = Trace(["word"] * written, ["word"] * 13, False, None, None, None, attention, None, None)
    assert most_attended(article, trace, max_length).splitlines() == [article[number] for number in chosen]
