import json
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lib
from lib.classifiers.inputs import embed
from lib.text import load_embeddings
from lib.text.terms import count_characters

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXTS = ["some old iron", "words never seen: zyzzyva 😀", ""]


@pytest.fixture
def saved(make, toy, tmp_path):
    make().fit(toy.text, toy.label).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("paired", [False, True])
def test_a_loaded_model_is_the_same_model(model, toy, tmp_path, paired):
    X, texts = (np.c_[toy.text, toy.text], np.c_[TEXTS, TEXTS]) if paired else (toy.text, TEXTS)
    model.fit(X, toy.label).save(tmp_path)
    loaded = lib.load_model(tmp_path)
    assert type(loaded) is type(model) and repr(loaded.get_params()) == repr(model.get_params())
    assert np.allclose(loaded.decision_function(texts), model.decision_function(texts), atol=1e-5)
    assert loaded.trained_parameters_ == model.trained_parameters_
    if hasattr(model, "history_"):
        pd.testing.assert_frame_equal(loaded.history_, model.history_)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".safetensors"]


def test_a_new_process_gives_the_same_scores_and_labels(make, toy, tmp_path):
    model = make(hidden_size=(9, np.int64(20)), topology=("sparse", "dense"), random_state=None).fit(
        toy.text, toy.label
    )
    model.save(tmp_path)
    code = f"m = lib.load_model(sys.argv[1]); x = {TEXTS!a}; y = m.decision_function(x).tolist(), list(m.predict(x))"
    command = [sys.executable, "-c", f"import json, sys, lib; {code}; print(json.dumps(y))", tmp_path]
    scores, labels = json.loads(subprocess.check_output(command))
    assert np.allclose(scores, model.decision_function(TEXTS), atol=1e-5)
    assert labels == list(model.predict(TEXTS))


@pytest.mark.parametrize("labels", [["007", "NA"], [3, -1], [True, False], [0.5, 2.5], [1, "1"], ["é", "😀"]])
def test_labels_keep_their_type(make, tmp_path, labels):
    make(ridge=0.1).fit(["iron", "rain"], labels).save(tmp_path)
    loaded = lib.load_model(tmp_path)
    predicted = loaded.predict(["iron", "rain"]).tolist()
    assert predicted == labels and list(map(type, predicted)) == list(map(type, labels))
    assert loaded.score(["iron", "rain"], labels) == 1


def test_another_table_is_refused_and_a_moved_one_is_accepted(make, tmp_path):
    table, moved = tmp_path / "table.txt", tmp_path / "moved.txt"
    table.write_text("iron 1 0\nrain 0 1\n")
    make(embeddings=table, ridge=0.1).fit(["iron", "rain"], [0, 1]).save(tmp_path / "model")
    table.rename(moved)
    with pytest.raises(FileNotFoundError, match="embeddings=PATH"):
        lib.load_model(tmp_path / "model")
    assert lib.load_model(tmp_path / "model", embeddings=moved).predict(["rain"]) == [1]
    table.write_text("iron 1 0\nrain 0 2.5\n")
    for other in (None, "random"):
        with pytest.raises(ValueError, match="another embedding table"):
            lib.load_model(tmp_path / "model", embeddings=other)


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("*.json", None, "not a saved model"),
        ("*.json", lambda b: b[:50], "not JSON"),
        ("*.json", lambda b: b"[]", "not written by this library"),
        ("*.json", lambda b: b.replace(b"fruit", b"fruits"), "model.json does not match"),
        ("*.json", lambda b: b.replace(b'"version": 5', b'"version": 99'), "version 99"),
        ("*.safetensors", None, "safetensors is missing"),
        ("*.safetensors", lambda b: b[:-1] + bytes([b[-1] ^ 1]), "safetensors does not match"),
    ],
)
def test_a_damaged_folder_names_its_cause(saved, pattern, damage, cause):
    (path,) = saved.glob(pattern)
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        lib.load_model(saved)


def test_saving_loses_nothing(make, saved, monkeypatch):
    (saved / "notes.txt").write_text("mine")
    second, replace = make().fit(["a", "b"], [0, 1]), Path.replace

    def full_disk(path, target):
        if target.name == "model.json":
            raise OSError("No space left")
        return replace(path, target)

    with monkeypatch.context() as failing, pytest.raises(OSError, match="No space"):
        failing.setattr(Path, "replace", full_disk)
        second.save(saved)
    assert len(lib.load_model(saved).classes_) == 3
    second.save(saved)
    assert len(lib.load_model(saved).classes_) == 2
    assert sorted(path.suffix for path in saved.iterdir()) == [".json", ".safetensors", ".txt"]
    (saved / "model.json").write_text('{"someone": "else"}')
    with pytest.raises(FileExistsError, match="not written by this library"):
        second.save(saved)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("model-*/*/")), ids=lambda path: path.name)
def test_each_stored_format_still_opens(folder, tmp_path):
    """The fixtures are never regenerated. `expected.json` has the scores that they gave when they were saved."""
    expected = json.loads((folder.parent / "expected.json").read_text())[folder.name]
    table = None if folder.name.startswith("tfidf") else FIXTURES / "model-1" / "vectors.txt"
    model = lib.load_model(shutil.copytree(folder, tmp_path / "copy"), embeddings=table)
    assert np.allclose(model.decision_function(expected["texts"]), expected["scores"], atol=1e-4)
    assert model.predict(expected["texts"]).tolist() == expected["labels"]
    if "probabilities" in expected:
        assert np.allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-4)


def test_a_ridge_of_format_1_says_that_it_is_not_calibrated(tmp_path):
    old = lib.load_model(FIXTURES / "model-1" / "esn", embeddings=FIXTURES / "model-1" / "vectors.txt")
    old.save(tmp_path)
    for model in (old, lib.load_model(tmp_path)):
        with pytest.warns(UserWarning, match="not calibrated"):
            assert model.classes_[model.predict_proba(TEXTS).argmax(1)].tolist() == old.predict(TEXTS).tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="it limits a file's size with the resource module")
@pytest.mark.parametrize("ending", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_a_write_that_ends_half_way_leaves_the_earlier_model_whole(saved, ending):
    before = lib.load_model(saved).decision_function(TEXTS)
    code = f"""import resource, signal, sys, numpy, lib.support.storage
signal.signal(signal.SIGXFSZ, signal.{ending})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
lib.support.storage.save_model(sys.argv[1], "BiESNClassifier", {{}}, {{"weights": numpy.ones(9999)}})"""
    ended = subprocess.run([sys.executable, "-c", code, saved], capture_output=True, text=True)
    assert "File too large" in ended.stderr if ending == "SIG_IGN" else ended.returncode < 0
    assert np.array_equal(lib.load_model(saved).decision_function(TEXTS), before)


@pytest.mark.parametrize("kind", ["TfidfClassifier", "AutoClassifier", "BiESNClassifier"])
def test_a_saved_model_holds_no_text_and_no_path(make, toy, tmp_path, kind):
    (table := tmp_path / "alice" / "vectors.txt").parent.mkdir()
    table.write_text("iron 1 0\nrain 0 1\n")
    texts, settings = toy.text + " quixotically", {} if kind == "TfidfClassifier" else {"embeddings": table}
    model = make(kind, **settings).fit(texts, toy.label)
    model.save(tmp_path / "model")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    for secret in (b"alice", b"quixo", b"oxiuq", zlib.crc32(b"quixotically").to_bytes(4, "little")):
        assert secret not in stored
    assert np.allclose(lib.load_model(tmp_path / "model").predict_proba(texts), model.predict_proba(texts))


def test_the_runs_of_characters_in_a_single_text_are_not_kept(toy):
    texts = [*toy.text[:-1], "4929371650284417"]
    _, secret = count_characters(texts[-1:])
    inputs = [embed(load_embeddings("random"), texts)]
    kept = lib.NGramEncoder("characters").prepare(inputs, None)["terms"]
    assert len(kept) and not set(kept) & set(secret)
    kept = lib.TfidfClassifier(terms="characters").fit(texts, toy.label).terms_.get_feature_names_out()
    assert len(kept) and not any(map(str.isdigit, "".join(kept)))


def test_saving_an_old_model_again_drops_its_words(tmp_path):
    lib.load_model(old := FIXTURES / "model-2" / "tfidf-pairs").save(tmp_path)
    before, after = (next(folder.glob("*.safetensors")).read_bytes() for folder in (old, tmp_path))
    assert b"iron" in before and b"iron" not in after


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
def test_a_private_model_stays_private(make, saved):
    (saved / "model.json").chmod(0o600)
    make().fit(["a", "b"], [0, 1]).save(saved)
    assert {path.stat().st_mode & 0o777 for path in saved.iterdir()} == {0o600}
