import base64
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import is_math_text
from matplotlib.text import Text

from lib import plots
from lib.plots import html
from lib.plots.style import COLOURS
from lib.support.files import shipped_study

SCORES = pd.DataFrame(
    [
        ("Bi-GRU", 64, 90.0, 85, 91),
        ("Bi-GRU", 16, 80.0, 78, 83),
        ("Mine", 16, 70.0, 69, 72),
        ("Mine", 64, np.nan, np.nan, np.nan),
    ],
    columns=["label", "size", "accuracy", "low", "high"],
)


def segments(collection):
    return [segment.tolist() for segment in collection.get_segments()]


def test_lines_run_from_left_to_right_with_their_intervals():
    (ax,) = plots.lines(SCORES, "size", "accuracy", by="label", reference={"Guessing": 50}).axes
    gru, mine, guessing = ax.lines
    assert gru.get_xydata().tolist() == [[16, 80], [64, 90]] and mine.get_xydata().tolist() == [[16, 70]]
    assert segments(ax.collections[0]) == [[[16, 78], [16, 83]], [[64, 85], [64, 91]]]
    assert list(guessing.get_ydata()) == [50, 50]
    assert gru.get_color() == COLOURS["Bi-GRU"] != mine.get_color()


def test_points_keep_their_rows_in_every_panel_and_read_a_named_index():
    wide, narrow = plots.points(SCORES.set_index(["size", "label"]), "accuracy", panels="size").axes
    assert [ax.get_title("left") for ax in (wide, narrow)] == ["64", "16"]
    assert [tick.get_text() for tick in wide.get_yticklabels()] == ["Bi-GRU", "Mine"]
    assert segments(wide.collections[0]) == [[[85, 0], [91, 0]]]
    assert segments(narrow.collections[0]) == [[[78, 0], [83, 0]], [[69, 1], [72, 1]]]
    assert narrow.collections[1].get_offsets().tolist() == [[80, 0], [70, 1]]


def test_a_heat_map_puts_each_number_on_its_colour_and_spans_the_intervals():
    ax = plots.heat_map(SCORES, "size", "label", "accuracy").axes[0]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["64", "16"]
    assert ax.images[0].get_array().tolist() == [[90, 80], [None, 70]]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "90.0",
        (1, 0): "80.0",
        (1, 1): "70.0",
    }
    assert ax.images[0].get_clim() == (69, 91)
    assert plots.heat_map(SCORES, "size", "label", "accuracy", centred=True).axes[0].images[0].get_clim() == (-91, 91)


def test_rows_that_would_share_a_mark_are_refused():
    with pytest.raises(ValueError, match="the same size"):
        plots.lines(SCORES, "size", "accuracy")


@pytest.mark.parametrize(
    "draw",
    [
        lambda table, **options: plots.lines(table, "size", "accuracy", "label", panels="task", **options),
        lambda table, **options: plots.points(table, "accuracy", "task", "label", **options),
        lambda table, **options: plots.heat_map(table, "task", "label", "accuracy", text="label", **options),
        lambda table, caption: plots.corpus_map(np.eye(2), table.label, caption),
        lambda table, caption: plots.state_map(table.label, np.eye(2), caption),
    ],
    ids=["lines", "points", "heat_map", "corpus_map", "state_map"],
)
def test_names_are_shown_as_they_were_typed(draw):
    names = ["$x^$", "_under"]
    picture = draw(pd.DataFrame({"label": names, "task": "$y^$", "size": 1, "accuracy": [1.0, 2.0]}), caption="$z^$")
    assert picture.png().startswith(b"\x89PNG")
    texts = picture.findobj(Text)
    assert not any(text.get_parse_math() and is_math_text(text.get_text()) for text in texts)
    shown = {text.get_text().replace(r"\$", "$").replace("\N{ZERO WIDTH SPACE}", "") for text in texts}
    assert {*names, "$z^$"} <= shown


def test_a_caption_names_the_data_and_its_scale():
    runs = pd.DataFrame({"title": "Toy, swapped", "fitted_rows": [1000, 2000], "scored_rows": 50, "seed": [0, 1]})
    runs = runs.assign(scored_on="test", shortfall="train has 2,000 of 9,000", embeddings="vectors:/home/me/glove.txt")
    description = plots.points(SCORES[1:3], "accuracy", caption="See this.", source=runs).description
    assert description.endswith(
        "See this. Toy (a subset): fitted on 1,000 to 2,000, scored on 50 (test); glove.txt embeddings; up to 2 seeds."
    )


@pytest.mark.parametrize("path", sorted(shipped_study().glob("data/diagrams/*.svg")), ids=lambda path: path.stem)
def test_a_diagram_is_its_file_with_a_description(path):
    description, content = re.search(
        r'alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)"', html.diagram(path.stem)
    ).groups()
    assert base64.b64decode(content) == path.read_bytes() and len(description) > 80
