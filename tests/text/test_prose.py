import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib.text.prose import whole_sentences, without_markup

STORY = [
    "The council heard from Mayor Jones, who said that 3 bridges in Leeds would close on Jan. 5.",
    "Dr. A. B. Smith of the U.S. Navy had found approx. 40 cracks, as Fig. 2 shows.",
    'She asked: "Why did nobody in Leeds look?"',
    "Nobody from Leeds City Council knew.",
]


@pytest.mark.parametrize("width", [30, 41, 60, 72, 80, 100, 1000])
@pytest.mark.parametrize("heading", ["", "Bridges to close\n", "Bridges to close\n\n"])
def test_wrapping_and_a_heading_change_no_sentence(width, heading):
    text = heading + textwrap.fill(" ".join(STORY), width)
    assert whole_sentences(text) == whole_sentences(text.replace("\n", "\r\n")) == STORY


def test_paragraphs_on_a_line_each_are_not_glued_to_their_headings():
    heading = "Council closes three bridges after engineers find dozens more cracks"
    text = "\n".join([heading, " ".join(STORY[:2]), "iPhone pictures", *STORY[2:], "* * *", STORY[3]])
    assert whole_sentences(text) == STORY


WRAPPED = textwrap.fill(" ".join(STORY), 50)


@pytest.mark.parametrize(
    "text",
    [
        textwrap.indent(WRAPPED, "> > "),
        textwrap.fill(" ".join(STORY), 24).replace("\n", "\n\n"),
        re.sub("\n(?=[a-z])", "\n\n", WRAPPED, count=1),
        f"Council closes three bridges after finding cracks\n{WRAPPED}",
        "\n\n".join(f"{sentence}[1][2]" for sentence in STORY),
        f"II. Bridges\n\n{WRAPPED}",
        without_markup(f"```\nclose(bridge). Wait.\n```\n\n{WRAPPED}"),
    ],
    ids=["quoted mail", "double spacing", "page break", "headline", "footnotes", "numbered heading", "code"],
)
def test_the_layout_changes_no_sentence(text):
    assert whole_sentences(text) == STORY


def test_wrapped_capitals_are_joined():
    sentences = ["THE COUNCIL VOTED TO CLOSE THREE OF THE BRIDGES IN TOWN.", "NOBODY KNEW WHY IT TOOK SO LONG."]
    assert whole_sentences(textwrap.fill(" ".join(sentences), 40)) == sentences


@pytest.mark.parametrize("items", ["- close one,\n- mend\n  another.", "1. close one;\n2. mend another."])
def test_a_list_that_finishes_a_sentence_stays_in_it(items):
    expected = [STORY[0], " ".join(["They agreed to:", *items.split()]), STORY[3]]
    assert whole_sentences(f"{STORY[0]} They agreed to:\n\n{items}\n\n{STORY[3]}") == expected


@pytest.mark.parametrize("bullet", ["", "- ", "• "])
def test_a_list_with_no_stops_gives_its_items(bullet):
    items = ["Buy milk", "Call the plumber about the sink", "Book a table"]
    assert whole_sentences("\n".join(bullet + item for item in items)) == items


def test_a_script_without_spaces_is_split_at_its_stops():
    assert whole_sentences("今日は雨です。明日は晴れです。") == ["今日は雨です。", "明日は晴れです。"]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("dam-\naged", "damaged"),  # though both halves are words
        ("ex-\nplaining", "explaining"),
        ("pedes\N{SOFT HYPHEN}\ntrians", "pedestrians"),
        ("well-\nknown", "well-known"),
        ("anti-\nFrench", "anti-French"),
        ("COVID-\n19", "COVID-19"),
        ("co-op co-\nop", "co-op co-op"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_is_true(broken, mended):
    vocabulary = ["dam", "aged", "damaged", "ex", "well", "known", "coop"]
    assert whole_sentences(f"It was {broken} then.", vocabulary) == [f"It was {mended} then."]


@given(st.text('aB .\n!"1。<'))
def test_any_text_gives_pieces_of_itself(text):
    pieces = whole_sentences(text)
    assert bool(pieces) == any(map(str.isalnum, text))
    assert all("".join(piece.split()) in "".join(text.split()) for piece in pieces)


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("<p>Tom &amp; Jo <b>won</b>.</p><script>Run this.</script><p>They left.</p>", ""),
        ("Tom &amp; Jo won.<br>They left.", ".txt"),
        ("Tom &amp; Jo won.<p>They left.", ".html"),
        ("<pre>\n# Notes</pre>\n\n    <p>Tom &amp; Jo won. They left.</p>", ""),
        ("# News\nTom & Jo won.<br>They left.", ""),
        ("# News\nTom & [Jo](https://example.org) **won**.\n\n- They left.", ""),
        ("---\ntitle: It is news.\n---\nTom & _Jo_ <b>won</b>.\nThey left.", ".md"),
    ],
)
def test_markup_is_converted(text, suffix):
    assert whole_sentences(without_markup(text, suffix)) == ["Tom & Jo won.", "They left."]


@pytest.mark.parametrize("text", ["It is 2**8 times 3**2 in all.", "Use <br> to break a line."])
def test_a_sum_or_the_name_of_a_tag_is_not_markup(text):
    assert without_markup(text) == text


@pytest.mark.parametrize(
    ("text", "suffix"),
    [("It is ~~not~~ 10<sup>6</sup> m.", ".md"), ("<p>It is <del>not</del> <S>just</S> 10<sup>6</sup> m.</p>", "")],
)
def test_struck_words_go_and_an_exponent_stays_one(text, suffix):
    assert whole_sentences(without_markup(text, suffix)) == ["It is 10^6 m."]


def test_plain_text_is_not_taken_for_markup():
    text = "If a < b and c > d, write to <jo@example.org>.\n#1 is 2 ** 3, or f[i](x).\n* One\n    <unk>"
    assert without_markup(text) == text


@pytest.mark.parametrize(
    ("text", "name"), [(r"{\rtf1 Hi.}", "RTF"), (r"\documentclass{article}", "LaTeX"), ("<?xml?><a>Hi.</a>", "XML")]
)
def test_other_markup_is_refused_by_name(text, name):
    with pytest.raises(ValueError, match=name):
        without_markup(text)
