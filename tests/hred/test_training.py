import math
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import lib
from lib.hred import training
from lib.hred.batches import Examples, most_frequent
from lib.hred.monitor import histogram, relative_change
from lib.hred.network import HRED
from lib.hred.settings import ENCODERS, PRESETS
from lib.progress import Stopped, watched_by
from lib.text.tokenised import tokenise

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"encoder_size": 16, "decoder_size": 16, "embedding_size": 16, "vocabulary_size": 14, "learning_rate": 0.02}
BRIEF = SMALL | {"batch_size": 2, "epochs": 4, "coverage_epochs": 2, "record_every": 3, "validate_every": 6}


def same(first, second):
    weights = first.network_.state_dict(), second.network_.state_dict()
    return all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])


def stop_at(update):
    def watcher(label, done, total):
        if (label, done) == ("Training", update):
            raise Stopped

    return watched_by(watcher)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_every_kind_learns_to_copy_the_cued_name_and_only_trained_moves_its_encoder(cued, encoder):
    articles, summaries = cued
    model = lib.Summarizer(encoder, epochs=3, **SMALL).fit(articles[50:], summaries[50:])
    assert model.summarize(articles[:50]) == summaries[:50]
    start, end = HRED(model.settings, 14).state_dict(), model.network_.state_dict()
    moved = {name for name in start if not torch.equal(start[name], end[name])}
    assert "embeddings" in moved
    assert {name in moved for name in start if name.startswith("encoder")} == {encoder == "trained"}


def test_embeddings_learn_through_a_frozen_encoder_unless_they_are_frozen_too(tiny, three):
    network, examples = tiny(encoder="random")
    memory, _ = network.read(examples.batch(np.arange(3)))
    memory.words.sum().backward()
    assert network.embeddings.grad[4:].abs().sum() > 0
    model = lib.Summarizer(frozen_embeddings=True, **BRIEF).fit(*three)
    assert torch.equal(model.network_.embeddings, HRED(model.settings, 14).embeddings)


def test_the_paper_preset_learns(cued):
    articles, summaries = cued
    assert HRED(PRESETS["paper"], 14).decoder.feed.weight.shape == (128, 128 + 2 * 256)
    model = lib.Summarizer("trained", preset="paper", epochs=1, **SMALL | {"learning_rate": 0.15})
    model.fit(articles[50:], summaries[50:])
    # Guessing among the three names, with the other three tokens certain, gives 3 ** (1/4).
    assert model.perplexity(articles[:50], summaries[:50]) < 1.1 * 3**0.25


@pytest.mark.parametrize(  # coverage begins after update 8
    ("settings", "update"),
    [
        *(({"encoder": "trained"}, update) for update in (1, 8, 10)),
        ({"encoder": "esn", "optimizer": "adagrad", "averaging": 0}, 7),
    ],
    ids=str,
)
def test_a_stopped_run_resumes_to_the_same_weights_and_history(three, tmp_path, monkeypatch, settings, update):
    monkeypatch.setattr(training, "SAVE_EVERY", 0)
    whole, broken = (lib.Summarizer(**BRIEF | settings) for _ in range(2))
    whole.fit(*three, three)
    with stop_at(update), pytest.raises(Stopped):
        broken.fit(*three, three, tmp_path / "run")
    with stop_at(12 - update):  # it would be stopped again if it had more than the rest to do
        broken.fit(*three, three, tmp_path / "run")
    assert same(whole, broken)
    assert whole.history_.drop(columns="seconds").equals(broken.history_.drop(columns="seconds"))
    assert whole.histograms_.equals(broken.histograms_)


def test_a_killed_run_resumes_to_the_same_weights(three, tmp_path):
    settings, path = BRIEF | {"epochs": 1000, "coverage_epochs": 0}, tmp_path / "run"
    code = (
        "import lib, lib.hred.training, torch; lib.hred.training.SAVE_EVERY = 0; torch.set_num_threads(1);"
        f"lib.Summarizer(**{settings}).fit(*{three}, checkpoint={str(path)!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(lib.__file__).parents[1]) as process:
        while process.poll() is None and not (path.exists() and training.read_checkpoint(path)[0]["done"][0] > 5):
            time.sleep(0.05)
        process.kill()
    assert process.returncode != 0
    settings["epochs"] = training.read_checkpoint(path)[0]["done"][0] // 2 + 2  # of two updates each
    (tmp_path / "run.0badf00d.part").write_text("half a checkpoint")
    (tmp_path / "run.0badf00d.part.lock").touch()
    assert same(lib.Summarizer(**settings).fit(*three, checkpoint=path), lib.Summarizer(**settings).fit(*three))
    assert list(tmp_path.glob("run*")) == [path]


def test_a_finished_run_can_be_carried_on_but_not_changed(three, tmp_path):
    path = tmp_path / "run"
    lib.Summarizer(**BRIEF | {"epochs": 2.5, "coverage_epochs": 0}).fit(*three, checkpoint=path)
    assert same(lib.Summarizer(**BRIEF).fit(*three, checkpoint=path), lib.Summarizer(**BRIEF).fit(*three))
    kept = path.read_bytes()
    for change, cause in [({"clip": 1}, "differs in clip"), ({"epochs": 1}, "gone past"), ({"epochs": 5}, "coverage")]:
        with pytest.raises(ValueError, match=cause):
            lib.Summarizer(**BRIEF | change).fit(*three, checkpoint=path)
    with pytest.raises(ValueError, match="differs in training data"):
        lib.Summarizer(**BRIEF).fit(three[0], three[0], checkpoint=path)
    assert lib.Summarizer(**BRIEF).fit(*three, three, path).history_.validation_perplexity.iloc[-1] > 1
    assert path.read_bytes() == kept
    path.write_bytes(kept[:-9])
    with pytest.raises(ValueError, match="damaged"):
        lib.Summarizer(**BRIEF).fit(*three, checkpoint=path)


def test_damage_anywhere_inside_a_checkpoint_is_found(tmp_path):
    whole, path = (FIXTURES / "checkpoint-2.safetensors").read_bytes(), tmp_path / "run"
    zeroed = (whole[:start] + bytes(512) + whole[start + 512 :] for start in range(0, len(whole) - 512, 512))
    one_bit = whole[:-1] + bytes([whole[-1] ^ 1])
    for content in {*zeroed, one_bit, whole.replace(b"[8, ", b"[7, ", 1), whole.replace(b"F32", b"I32", 1)} - {whole}:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            training.read_checkpoint(path)


def test_a_second_training_on_one_checkpoint_is_refused_until_the_first_lets_go(three, tmp_path):
    first = lib.Summarizer(**BRIEF).fitting(*three, checkpoint=tmp_path / "run")
    next(first)
    with pytest.raises(ValueError, match="Another training is using"):
        lib.Summarizer(**BRIEF).fit(*three, checkpoint=tmp_path / "run")
    del first
    lib.Summarizer(**BRIEF).fit(*three, checkpoint=tmp_path / "run")


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_of_each_format_resumes(three, tmp_path, version):
    path = shutil.copy(FIXTURES / f"checkpoint-{version}.safetensors", tmp_path)
    settings = BRIEF | {"encoder_size": 3, "decoder_size": 3, "embedding_size": 4}
    with pytest.raises(ValueError, match="differs in continuation"):
        lib.Summarizer("trained", continuation=True, **settings).fit(*three, checkpoint=path)
    with stop_at(5):  # eight of the twelve updates are done
        resumed = lib.Summarizer("trained", **settings).fit(*three, checkpoint=path)
    assert resumed.perplexity(*three) == pytest.approx(
        lib.Summarizer("trained", **settings).fit(*three).perplexity(*three), 1e-3
    )


def test_an_epoch_has_each_row_once_and_the_seed_only_orders_a_pool(cued):
    texts = tokenise(*cued, (400, 100))
    examples = Examples(texts, most_frequent(texts, 10), copying=True)
    first, second = (np.concatenate(examples.epoch(0, 4, seed)) for seed in range(2))
    assert sorted(first) == list(range(700))
    assert set(first[:128]) == set(second[:128]) and list(first) != list(second)
    assert set(first[:128]) != set(np.concatenate(examples.epoch(1, 4, 0))[:128])


def test_equation_4_and_histograms_by_hand():
    assert relative_change(torch.tensor([1.0, -4]), torch.tensor([1.5, -3])) == pytest.approx((0.375, 0.3))
    found = histogram(torch.tensor([-2.0, 0, 0, 2]))
    assert found == {"limit": 2, "deviation": pytest.approx(2**0.5), "counts": [1, *[0] * 14, 2, *[0] * 14, 1]}


def test_the_history_is_what_the_weights_and_the_data_say(three):
    settings = SMALL | {"record_every": 2, "averaging": 0}
    models = [lib.Summarizer("trained", epochs=epochs, **settings).fit(*three, three) for epochs in (2, 3, 4)]
    before, after = (torch.cat([w.flatten() for w in m.network_.encoder.document.parameters()]) for m in models[::2])
    row = models[2].history_.iloc[-1]
    assert (row["update"], row.articles) == (4, 12)
    assert row.document_change == pytest.approx(((after - before) / before).abs().mean().item(), rel=1e-3)
    assert row.validation_perplexity == pytest.approx(models[2].perplexity(*three))
    assert row.train_perplexity == pytest.approx(math.sqrt(math.prod(m.perplexity(*three) for m in models[:2])), 1e-4)
    frozen = lib.Summarizer("esn", epochs=2, **settings).fit(*three)
    assert frozen.history_.sentence_change.tolist() == frozen.history_.document_change.tolist() == [0]
    assert set(frozen.histograms_["of"]) == {"weights"} and set(models[0].histograms_["of"]) == {"weights", "gradients"}


def test_divergence_is_named_and_the_earlier_fit_is_kept(three):
    model = lib.Summarizer(**BRIEF).fit(*three)
    before = model.perplexity(*three)
    model.settings = lib.Summarizer(**BRIEF | {"learning_rate": 1e30}).settings
    with pytest.raises(ValueError, match="smaller learning_rate"):
        model.fit(*three)
    assert model.perplexity(*three) == before
