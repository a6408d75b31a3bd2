import tempfile

import numpy as np
import pandas as pd
import torch

import lib
from lib.own_data.summaries import PausableTrial, SummaryTrial

TINY = {"encoder_size": 3, "decoder_size": 3, "embedding_size": 4}


def stories():
    """Twenty stories, each in two wordings that share a summary."""
    words = np.random.default_rng(0).integers(10**6, size=(20, 30))
    rows = [
        (" ".join(f"w{word}" for word in story) + ending, f"story{number}")
        for number, story in enumerate(words)
        for ending in (" today.", " they said.")
    ]
    return pd.DataFrame(rows, columns=["article", "summary"])


def test_near_copies_stay_on_one_side_whatever_the_order_of_the_rows(monkeypatch):
    monkeypatch.setattr("lib.own_data.summaries.MOST_HELD", 3)  # so that a held-out story's twin is left over
    trial, backwards = SummaryTrial(stories()), SummaryTrial(stories()[::-1])
    assert len(trial.held) == 3 and set(trial.held.summary).isdisjoint(trial.train.summary)
    assert "40 documents have a near copy" in trial.protocol
    assert trial.train.equals(backwards.train) and trial.held.equals(backwards.held)


def test_a_paused_trial_is_the_shorter_run_goes_on_unchanged_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    trial = PausableTrial(stories(), epochs=2, **TINY)
    for epochs in (1, 2):
        while trial.articles < epochs * len(trial.train):
            trial.step()
        assert trial.finished == trial.has_model == (epochs == 2)
        trial.keep_so_far()
        alone = lib.Summarizer(epochs=epochs, **TINY).fit(trial.train.article, trial.train.summary)
        assert torch.equal(trial.model.network_.embeddings, alone.network_.embeddings)
        perplexity = alone.perplexity(trial.held.article, trial.held.summary)
        assert trial.model.history_.validation_perplexity.iloc[-1] == perplexity
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
