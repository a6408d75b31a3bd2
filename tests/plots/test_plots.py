from html.parser import HTMLParser

import numpy as np
import pandas as pd
from matplotlib.cbook import is_math_text

from lib import plots
from lib.plots import html

TYPED = '<script>alert("x")</script> & $a^$ \\(b\\)'


def test_users_text_is_never_markup():
    parts = html.note(TYPED, TYPED), html.table(pd.DataFrame({TYPED: [TYPED]}), TYPED), html.shaded(TYPED, [TYPED], [1])
    for markup, copies in zip(parts, (2, 3, 2), strict=True):
        parser, tags, texts = HTMLParser(), [], []
        parser.handle_starttag, parser.handle_data = lambda tag, _, tags=tags: tags.append(tag), texts.append
        parser.feed(markup)
        assert "script" not in tags and "".join(texts).count(TYPED) == copies
        assert all(text == "$" or "$" not in text for text in texts)


def test_intervals_draw_the_numbers_given_and_take_any_label():
    summary = pd.DataFrame({"accuracy": [80, 90], "low": [78, 85], "high": [83, 91]}, ["Bi-GRU", TYPED])
    picture = plots.intervals(summary, TYPED)
    assert [list(line.get_xdata()) for line in picture.axes[0].lines] == [[78, 83], [80], [85, 91], [90]]
    assert picture.png().startswith(b"\x89PNG")


def test_the_confusion_matrix_has_true_classes_as_rows():
    counts = pd.DataFrame([[3, 1], [0, 2]], ["a", "b"], ["a", "b"])
    matrix = plots.FitSummary(["a", "b"], "").showing(counts, [80.0], 0, 2.0).axes[0]
    assert {text.get_position(): text.get_text() for text in matrix.texts} == {
        (0, 0): "3",
        (1, 0): "1",
        (0, 1): "0",
        (1, 1): "2",
    }
    assert np.array_equal(matrix.collections[0].get_array(), [[0.75, 0.25], [0, 1]])


def legend_of(picture):
    """What each entry looks like once drawn."""
    picture.png()
    texts = [text.get_text() for ax in picture.axes if ax.get_legend() for text in ax.get_legend().get_texts()]
    assert not any(map(is_math_text, texts))
    return [text.replace(r"\$", "$").replace("\N{ZERO WIDTH SPACE}", "") for text in texts]


def test_a_legend_shows_names_as_they_were_typed():
    names = ["$x^$", "_under"]
    answers, counts = pd.DataFrame({"label": names, "score": [-1, 1]}), pd.DataFrame([[1, 0], [0, 1]], names, names)
    assert legend_of(plots.score_histogram(answers, counts, 0, TYPED)) == ["$x^$ (1)", "_under (1)", "threshold"]
    history = pd.DataFrame({"epoch": [1], "accuracy": 1, "articles": 8, "train_perplexity": 9})
    assert legend_of(plots.attention_summary(counts, history, 1, TYPED)) == names
    histories = dict.fromkeys(names, history.assign(validation_perplexity=9))
    assert legend_of(plots.summaries.race(histories, 8, TYPED)) == names
    assert legend_of(plots.summaries.learning_curves({TYPED: histories}, TYPED)) == names
