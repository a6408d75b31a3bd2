"""The summariser's speed and memory, on CNN/Daily Mail and one thread."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import psutil
import torch

import lib
from lib.experiments.summary_runs import SummaryRun
from lib.hred import PRESETS, CutWarning
from lib.hred.batches import Examples, most_frequent
from lib.hred.network import HRED
from lib.hred.settings import ENCODERS
from lib.hred.training import Trainer
from lib.text.tokenised import tokenise
from tools.benchmark.measuring import alone, peak_gigabytes, timed
from tools.benchmark.usual_port import WholeDistributions, log_p_vocab, packed

STUDY = replace(PRESETS["study"], encoder="trained")
PAPERS_ARTICLES = 12 * 287_113
BATCHES, ROUNDS = 4, 8  # a round gives each rival the same new articles, so that no shape is seen twice


@cache
def examples() -> Examples:
    torch.set_num_threads(1)
    train = lib.load_dataset("cnn_dailymail").train
    texts = tokenise(train.article, train.summary, (STUDY.article_tokens, STUDY.summary_tokens))
    return Examples(texts, most_frequent(texts, STUDY.vocabulary_size), copying=True)


def rounds(by_length: bool = True) -> list[list[np.ndarray]]:
    batches = examples().epoch(0, STUDY.batch_size, 0)[: BATCHES * ROUNDS]
    if not by_length:
        batches = np.split(np.random.default_rng(0).permutation(np.concatenate(batches)), len(batches))
    return [batches[start : start + BATCHES] for start in range(0, len(batches), BATCHES)]


def trains(network: HRED, by_length: bool = True, by_hand: bool = True) -> Callable[[], None]:
    trainer, coming = Trainer(network, examples(), None, "cpu"), iter(rounds(by_length))

    def one_round() -> None:
        with nullcontext() if by_hand else patch("lib.hred.fast.log_p_vocab", log_p_vocab):
            for rows in next(coming):
                trainer.update(rows)

    return one_round


def training() -> None:
    """From the usual port to ours, a change at a time; and the matrix products alone."""

    def network(attention: str, kind: type[HRED] = HRED) -> HRED:
        return kind(replace(STUDY, attention=attention), STUDY.vocabulary_size)

    ladder = {
        "the usual port": trains(packed(network("additive", WholeDistributions)), by_length=False),
        "batches of like length": trains(packed(network("additive", WholeDistributions))),
        "the vocabulary scored once, at the targets": trains(packed(network("additive")), by_hand=False),
        "bilinear attention, no decoder loop": trains(packed(network("bilinear")), by_hand=False),
        "fused LSTMs, on sentences of like length": trains(network("bilinear"), by_hand=False),
        "the softmax in blocks, its gradient by hand": trains(network("bilinear")),
    }
    *seconds, floor = timed(*ladder.values(), _products(), repeats=ROUNDS, rest=0)
    for name, taken in zip(ladder, seconds, strict=True):
        print(f"{name:45}{BATCHES * STUDY.batch_size / taken:6.1f} articles/s {seconds[0] / taken:5.1f}x")
    print(f"Ours takes {seconds[-1] / floor:.2f}x the time of its matrix products.")


def freezing() -> None:
    kinds = {
        "trained": STUDY,
        "random": replace(STUDY, encoder="random"),
        "esn": replace(STUDY, encoder="esn"),
        "delay": replace(STUDY, encoder="delay"),
        "trained, with continuation": replace(STUDY, continuation=True),
        "random, embeddings frozen too": replace(STUDY, encoder="random", frozen_embeddings=True),
    }
    for size in (64, 256):
        networks = (HRED(replace(s, encoder_size=size), STUDY.vocabulary_size) for s in kinds.values())
        seconds = timed(*map(trains, networks), repeats=ROUNDS, rest=0)
        for name, taken in zip(kinds, seconds, strict=True):
            print(f"{size}/64 {name:32}{BATCHES * STUDY.batch_size / taken:6.1f} articles/s {taken / seconds[0]:5.0%}")


def paper() -> None:
    """What `untrained run news-paper` would cost, from a few updates of each encoder."""
    preset, texts = PRESETS["paper"], examples().texts
    train = Examples(texts, most_frequent(texts, preset.vocabulary_size), copying=True)
    batches = train.epoch(0, preset.batch_size, 0)[:9]
    for encoder in ENCODERS:
        trainer = Trainer(HRED(replace(preset, encoder=encoder), preset.vocabulary_size), train, None, "cpu")
        trainer.update(batches[0])
        trainer.articles, trainer.seconds = 0, 0.0
        for rows in batches[1:]:
            trainer.update(rows)
        rate = trainer.articles / trainer.seconds
        print(f"{encoder:10}{rate:4.1f} articles/s: {PAPERS_ARTICLES / rate / 86_400:.0f} days of one core")


def beam() -> None:
    """With a frozen model that has seen 5,000 articles, from raw strings to readable text."""
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", CutWarning)
    model = SummaryRun("brief", {"encoder": "random", "epochs": 0.05}).model()
    articles = [a for a in lib.load_dataset("cnn_dailymail").validation.article[:400] if len(a.split()) > 400][:96]
    together, apart = timed(lambda: model.summarize(articles), lambda: list(map(model.summarize, articles)), repeats=3)
    print(
        f"{len(articles)} articles, beam 4: {len(articles) / together:.1f} a second together, "
        f"{apart / together:.1f}x as fast as one at a time, which takes {apart / len(articles):.2f} s"
    )


def memory() -> None:
    """Peak memory counts the pages of the mapped corpus, which the system takes back when it needs them."""
    for rows in (10_000, len(examples().texts)):
        peaks, mapped = alone(_fit, rows)[0]
        course = ", ".join(f"{peak:.2f}" for peak in peaks)
        print(f"256/64 on {rows:,} articles: peak GB after each 50 updates {course}; {mapped:.2f} is mapped from files")


def _fit(rows: int) -> tuple[list[float], float]:
    torch.set_num_threads(1)
    train = lib.load_dataset("cnn_dailymail").train[:rows]
    model = lib.Summarizer("trained", encoder_size=256, epochs=199.5 * STUDY.batch_size / rows, record_every=50)
    peaks, mapped = [], 0.0
    for _ in model.fitting(train.article, train.summary):
        peaks.append(peak_gigabytes())
        mapped = getattr(psutil.Process().memory_info(), "shared", 0) / 1e9
    return peaks, mapped


def _products() -> Callable[[], None]:
    """Each product of a mean batch with its two gradients: no padding, and all time steps in one call."""
    batches = [examples().batch(rows) for one in rounds() for rows in one]
    counts = [
        (b.sentence_lengths.sum(), np.count_nonzero(b.sentence_lengths), int((b.target > 0).sum())) for b in batches
    ]
    B, (words, sentences, steps) = STUDY.batch_size, np.array(counts).mean(0).astype(int)
    E, H, D, V = STUDY.embedding_size, STUDY.encoder_size, STUDY.decoder_size, STUDY.vocabulary_size
    shapes = [(2, words, E + H, 4 * H), (2, sentences, 3 * H, 4 * H), (1, steps, E + D, 4 * D), (2, steps, D, 2 * H)]
    shapes += [(B, steps // B, 2 * H, (words + sentences) // B), (B, steps // B, words // B, 2 * H)]
    shapes += [(1, steps, D + 2 * H, E), (1, steps, E, V)]
    arrays = [(torch.randn(n, a, b), torch.randn(n, b, c), torch.randn(n, a, c)) for n, a, b, c in shapes]
    results = [[torch.zeros_like(array) for array in three] for three in arrays]

    def one_round() -> None:
        for (left, right, product), (for_left, for_right, made) in BATCHES * list(zip(arrays, results, strict=True)):
            torch.bmm(left, right, out=made)
            torch.bmm(product, right.mT, out=for_left)
            torch.bmm(left.mT, product, out=for_right)

    return one_round
