import subprocess
import sys

import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

import lib
from lib.evaluation import identity

CELL = """
import numpy as np, lib
GAIN, OPTIONS, TABLE, calls = 2, {"shift": 0.5}, np.ones(3), []

def squash(x, limit=1):
    return np.clip(x, -limit, limit)

class Base(lib.Encoder):
    POWER = 3

class Mine(Base):
    def __init__(self, size=4):
        self.size = size

    def states(self, vectors):
        calls.append(1)
        return np.array([squash(GAIN * u[:self.size] + OPTIONS["shift"]) for u in vectors]) ** self.POWER * TABLE[0]

model = lib.FrozenClassifier(Mine())
"""


def key(cell):
    exec(cell, names := {})
    return identity.identity(names["model"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("GAIN * u", "GAIN / u"),
        ("= 2,", "= 3,"),
        ("0.5", "0.6"),
        ("np.ones", "np.zeros"),
        ("np.clip(x, -limit, limit)", "np.tanh(x)"),
        ("limit=1", "limit=2"),
        ("POWER = 3", "POWER = 1"),
        ("size=4", "size=5"),
        ("Mine())", "Mine(5))"),
    ],
)
def test_any_edit_that_could_change_a_score_changes_the_key(old, new):
    assert old in CELL and key(CELL.replace(old, new)) != key(CELL)


def test_a_helper_named_like_a_lists_method_is_not_taken_for_a_cache():
    cell = CELL.replace("calls.append(1)", "cell.update()")
    cell += "class Cell:\n    def update(self): return 7\ncell = Cell()"
    assert key(cell) != key(cell.replace("return 7", "return 8"))


def test_a_fitted_estimator_is_known_by_what_it_learnt():
    keys = [identity.identity(TfidfVectorizer().fit([text])) for text in ("one two", "one two", "one three")]
    assert keys[0] == keys[1] != keys[2]


def test_comments_other_cells_and_a_restart_do_not():
    assert key("\n# A note.\nunrelated = 1\n" + CELL + "calls.append(7)") == key(CELL)
    code = CELL + "from lib.evaluation.identity import identity; print(identity(model))"
    first, second = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert first == second


def test_a_readers_module_counts_as_it_was_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    cell, keys = CELL.replace("        calls.append(1)", "        import tools_of_mine; tools_of_mine.prepare()"), []
    for value in (1, 22, 1):
        (tmp_path / "tools_of_mine.py").write_text(f"def prepare():\n    return {value}\n")
        keys.append(key(cell))
        del sys.modules["tools_of_mine"]
    assert keys[0] == keys[2] != keys[1]


def test_1_is_1_point_0_only_where_that_is_known():
    assert identity.identity(lib.BiESNClassifier(input_scaling=3)) == identity.identity(lib.BiESNClassifier())
    assert repr(identity.identity(TfidfVectorizer(max_df=1))) != repr(identity.identity(TfidfVectorizer(max_df=1.0)))


def test_a_torch_module_is_known_by_its_weights():
    def layer(value):
        made = torch.nn.Linear(2, 2, bias=False)
        torch.nn.init.constant_(made.weight, value)
        return identity.identity(made)

    assert layer(1) == layer(1) != layer(2)


def test_the_edition_is_that_of_this_source():
    """Stored fits are trusted while `RESULTS` stands. After any edit to a model, this asks whether it still should."""
    advice = f"Set SOURCE to {identity.source_hash()!r}. If any score has changed, raise RESULTS too."
    assert identity.source_hash() == identity.SOURCE, advice
