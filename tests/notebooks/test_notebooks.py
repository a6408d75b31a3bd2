import os
import re
import subprocess
import sys
from itertools import pairwise

import nbformat
import pytest

from tools.notebooks import NOTEBOOKS, ROOT, WIDGET, execute, solutions
from untrained_encoders.site.pages import READING_ORDER

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
CORPUS = {"04": "sms", "05": "snli"} | dict.fromkeys(["07", "08", "09", "13"], "cnn_dailymail")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A folder with the package in `site`, installed from a wheel, and what its `untrained init` wrote in `study`."""
    folder, pip = tmp_path_factory.mktemp("installed"), [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", ROOT], cwd=folder, check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--target", folder / "site", wheel], check=True)
    untrained(folder, "init", "study").check_returncode()
    return folder


def untrained(folder, *words):
    command, environment = folder / "site" / "bin" / "untrained", os.environ | {"PYTHONPATH": str(folder / "site")}
    return subprocess.run([command, *words], cwd=folder, env=environment, capture_output=True, text=True)


def outputs(book):
    return [output for cell in book.cells for output in cell.get("outputs", [])]


def check_links(book, path):
    for link in re.findall(r"\]\(([^)#]+)\)", " ".join(c.source for c in book.cells if c.cell_type == "markdown")):
        assert (path.parent / link).exists()


def check_solutions(book):
    """An exercise starts untried, and its solution passes the same check."""
    for cell in book.cells:
        if cell.cell_type == "code":
            is_solution = "solution" in cell.metadata.get("tags", [])
            assert cell.outputs or not is_solution
            if "\ncheck(" in cell.source:
                assert ("Correct." if is_solution else "Not tried yet.") in cell.outputs[-1].data["text/html"]


def check_readable_without_a_kernel(book):
    assert "widgets" not in book.metadata
    assert [o for o in outputs(book) if o.output_type == "error" or o.get("name") == "stderr"] == []
    shown = [output.get("data", {}) for output in outputs(book)]
    assert any("image/png" in data for data in shown) and not any(WIDGET in data for data in shown)
    panels = [data["text/html"] for data in shown if "A saved panel" in data.get("text/html", "")]
    code = [cell.source for cell in book.cells if cell.cell_type == "code"]
    calls = [name for source in code for name in re.findall(r"(\w+Panel|ModelTester)\(", source)]
    for name, saved in zip(calls, panels, strict=True):
        assert name == "ModelTester" or re.search(r'<img [^>]*alt="[^"]{30,}" src="data:image/png', saved)
        assert name != "AttentionPanel" or "Probability lost without it" in saved
    assert not any("the library's: False" in output.get("text", "") for output in outputs(book))
    assert not any(re.search(r"^\s*assert ", source, re.M) for source in code)


@each_notebook
def test_the_saved_notebook_is_a_clean_run_on_real_data(path):
    book = nbformat.read(path, as_version=4)
    check_readable_without_a_kernel(book)
    counts = [cell.execution_count for cell in book.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert "used instead" not in nbformat.writes(book)
    check_links(book, path)


@pytest.mark.parametrize(
    "path", [path for path in NOTEBOOKS if path.name[:2] not in ("00", "10")], ids=lambda p: p.stem
)
def test_a_lesson_opens_with_its_question_and_has_exercises_with_solutions(path):
    cells = nbformat.read(path, as_version=4).cells
    assert re.match(r"# .*\?\n.*\*\*You will learn\*\*.*\*\*Running time:", cells[0].source, re.S)
    numbers = re.findall(r"\*\*(\d)\. (?:Write it|Predict, then try)", " ".join(cell.source for cell in cells))
    for cell, after in pairwise(cells):
        assert "Predict, then try" not in cell.source or after.source == "# Try it here."
    assert numbers in (["1", "2"], ["1", "2", "3"]) and sum(len(solutions(cell)) for cell in cells) == len(numbers)


@each_notebook
def test_it_runs_from_a_wheel_with_no_corpus_and_no_network_and_says_so(path, installed, reduced, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed / "site"))
    book = execute(copy := installed / "study" / "notebooks" / path.name, solved=True)
    check_solutions(book)
    check_links(book, copy)
    check_readable_without_a_kernel(book)
    if path.name.startswith(("08", "09")):  # they read only the shipped models and the records
        return
    first = str(outputs(book)[0])
    missing = "NOT CNN" if CORPUS.get(path.name[:2]) == "cnn_dailymail" else "NOT MiniLM"
    assert missing in first and "http" not in first and "Live cells run on" in first
    assert path.name.startswith(("01", "10")) or "Built-in docstrings" in first


def test_the_students_copies_give_nothing_away(installed):
    untrained(installed, "init", "class", "--students").check_returncode()
    for path in NOTEBOOKS:
        book = nbformat.read(copy := installed / "class" / "notebooks" / path.name, as_version=4)
        nbformat.validate(book)
        check_links(book, copy)
        assert not outputs(book) and "<details>" not in (text := nbformat.writes(book)) and "Solution" not in text
        ours, theirs = ([c.source for c in b.cells if c.cell_type == "code"] for b in (nbformat.read(path, 4), book))
        assert ours == theirs and text.count("Predict, then try") == path.read_text("utf-8").count("Predict, then try")


def test_the_lab_plan_gives_each_notebook_the_time_that_it_asks_for():
    plan = re.findall(r"^\| (\d+)–(\d+) \| (\d\d) \|", (ROOT / "docs" / "teaching.md").read_text("utf-8"), re.M)
    assert plan[-1][1] == "90"
    for start, end, number in plan:
        needed = re.search(r"(\d+) minutes to work", NOTEBOOKS[int(number)].read_text("utf-8"))[1]
        assert int(end) - int(start) >= int(needed)


def test_every_notebook_and_the_site_follow_the_reading_order():
    listed = re.findall(r"\| \[(\d\d) ", NOTEBOOKS[0].read_text("utf-8"))
    assert ("00", *listed) == READING_ORDER and len(READING_ORDER) == len(NOTEBOOKS)
    for before, after in pairwise(NOTEBOOKS[int(number)] for number in READING_ORDER):
        assert after.name in nbformat.read(before, 4).cells[-1].source
        assert before.name in nbformat.read(after, 4).cells[0].source


def test_an_installed_package_has_the_records_and_never_adds_to_them(installed):
    for path in (ROOT / "data" / "results").glob("*.jsonl"):
        assert (installed / "study" / path.relative_to(ROOT)).stat().st_size > 0
    refused = untrained(installed, "run", "trec-sizes")  # in a checkout this would find its own records
    assert refused.returncode == 1 and "untrained init" in refused.stderr


@pytest.mark.parametrize(  # 08 and 09 read no corpus
    "path", [path for path in NOTEBOOKS if path.name[:2] not in ("08", "09")], ids=lambda path: path.stem
)
def test_it_runs_on_the_real_corpus_and_shows_no_line_of_it(path, real, reduced):
    data, _ = real(CORPUS.get(path.name[:2], "trec")), real("minilm")
    book = execute(path, solved=True)
    check_solutions(book)
    check_readable_without_a_kernel(book)
    text = str([{**o, "data": {k: v for k, v in o.get("data", {}).items() if k != "image/png"}} for o in outputs(book)])
    assert "used instead" not in text
    assert not [line for line in data.validation.iloc[:, 0] if len(line) > 20 and line[:80] in text]
