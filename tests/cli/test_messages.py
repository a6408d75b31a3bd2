from argparse import Namespace
from pathlib import Path

import pytest

from untrained_encoders import cli


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Pass label= or summary= to name one.", "Pass --label or --summary to name one."),
        ("Pass header=, separator=, or the right encoding=.", "Pass --header, --separator, or the right --encoding."),
        ("If it is the file's header, pass header=True.", "If it is the file's header, pass --header True."),
        (
            "label='text=a' is not among 'my label=', \"it's text= b\".",
            "--label 'text=a' is not among 'my label=', \"it's text= b\".",
        ),
        ("The cell 'a\\' label= b' is odd.\nPass text=.", "The cell 'a\\' label= b' is odd. Pass --text."),
        ("/cache/label=spam/my text=1/a.csv is odd.", "/cache/label=spam/my text=1/a.csv is odd."),
    ],
)
def test_advice_is_spelled_as_options_and_quotations_stay(message, shown):
    assert cli.in_options(message, Namespace()) == shown


@pytest.mark.parametrize("name", ["label=spam/part.csv", "label=spam", "my label=1 copy.csv", "a/text= b/label=.csv"])
def test_a_path_stays_as_it_was_typed(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("text,label\n" + "some words,a\nother words,b\n" * 9)
    assert cli.main(["compare", name, "--format", "csv", "--label", "colour"]) == 1
    said = capsys.readouterr().err
    assert path.name in said and "--label 'colour'" in said and "--text b" not in said
