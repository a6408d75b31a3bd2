"""What was written against the release at 0b06927 runs unchanged. Its fixtures are never regenerated."""

import json
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from lib import aliases, cli, corpora
from lib.corpora import Dataset
from lib.experiments.live import Live
from lib.text import embeddings

ROOT = Path(__file__).parents[1]
NOTEBOOKS, DOCS, MODULES = (
    json.loads((ROOT / "tests" / "fixtures" / "released-0b06927" / f"{name}.json").read_text("utf-8"))
    for name in ("notebooks", "docs", "modules")
)


def test_every_module_imports_with_the_names_that_it_offered():
    for module, names in MODULES.items():
        assert all(hasattr(import_module(module), name) for name in ["__name__", *names]), module
    for old, new in aliases.MOVED.items():
        if ":" in old:
            before, now = (
                getattr(import_module(f"lib.{home}"), name) for home, name in (old.split(":"), new.split(":"))
            )
            assert before is now
    with pytest.raises(ImportError):
        from lib.advice.quick import nothing  # noqa: F401


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_runs_with_its_own_asserts(name, tmp_path, monkeypatch):
    """Its cells and its solutions, offline and on fewer rows."""
    sampled = Live.sampled
    monkeypatch.setattr(Live, "sampled", lambda live, train, validation: sampled(live, min(train, 600), 200))
    monkeypatch.chdir(tmp_path)
    names, problems = {}, []
    monkeypatch.setattr("lib.widgets.Panel._finish", lambda panel, status: problems.append(status))
    for cell in NOTEBOOKS[name]:
        exec(cell, names)
    assert not any(problems)  # a panel shows an error in its status line, and does not raise it


@pytest.fixture
def desk(toy, tmp_path, monkeypatch):
    """Small stand-ins for the corpora, the embeddings and the files that the examples name."""
    news = pd.DataFrame({"article": toy.text[:24] + ". It was late. We left.", "summary": toy.label[:24] + " news"})
    small = {"trec": Dataset("trec", "Toy", toy[:120], toy[120:150], toy[150:])}
    small["cnn_dailymail"] = Dataset("cnn_dailymail", "Toy", news[:16], news[16:21], news[21:])
    monkeypatch.setattr(corpora, "_loaded", small.__getitem__)
    for name, data in small.items():
        monkeypatch.setitem(corpora._PUBLISHED, name, lambda data=data: data)
    monkeypatch.setattr(embeddings, "_minilm", lambda scaled: embeddings.load_embeddings("random", scaled=scaled))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data" / "checkpoints" / "random", "data/checkpoints/random")
    tickets = toy.drop_duplicates("text")[:30]
    tickets.to_csv("tickets.csv", index=False)
    tickets.to_excel("tickets.xlsx", index=False)
    tickets.set_axis(["Message", "Team"], axis=1).to_excel("new.xlsx", index=False)
    tickets[["text"]].to_csv("inbox.csv", index=False)
    tickets[["text"]].to_excel("inbox.xlsx", index=False)
    tickets.rename(columns={"text": "Question"}).assign(Answer="so").to_csv("pairs.tsv", sep="\t", index=False)
    news.set_axis(["body", "lead"], axis=1).to_json("news.jsonl", orient="records", lines=True)


@pytest.mark.filterwarnings("ignore")
def test_the_documented_examples_run(desk):
    names = {}
    for page in ("docs/interface.md", "docs/own-data.md", "docs/files.md"):
        if page == "docs/files.md":  # which takes a classifier as given
            names["model"] = names["lib"].load_model("model")
        for example in DOCS[page]["python"]:
            exec(example, names)
    assert [page for page in DOCS if DOCS[page]["python"]] == ["docs/files.md", "docs/interface.md", "docs/own-data.md"]
    assert names["study"].table.accuracy.notna().all() and len(names["summaries"]) == 3
    assert set(pd.read_excel("sorted.xlsx").prediction) == {"fruit", "metal", "weather"}


def test_the_documented_commands_are_understood_and_the_readmes_run(desk):
    for page in DOCS.values():
        for command in page["commands"]:
            assert cli.parser().parse_args(shlex.split(command)[1:]).command == command.split()[1]
    assert [cli.main(shlex.split(command)[1:]) for command in DOCS["README.md"]["commands"]] == [0, 0, 0]
    assert set(pd.read_excel("sorted.xlsx").prediction) == {"fruit", "metal", "weather"}
