"""The summariser as users meet it: strings in, strings out."""

import copy
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import NotFittedError

from lib.hred.batches import STOP, Batch, Examples, as_pairs, as_texts, listed, most_frequent, report_cut, report_empty
from lib.hred.beam import beam_search
from lib.hred.custom_encoder import CustomEncoder
from lib.hred.network import HRED
from lib.hred.settings import MOST, PRESETS, Decoding, Settings, changed
from lib.hred.trace import Trace, most_attended, traces
from lib.hred.training import Trainer, perplexity, surprises
from lib.progress import track
from lib.support.checks import check_choice, check_memory
from lib.support.devices import check_device
from lib.support.parameters import FindClass
from lib.support.storage import Arrays, save_model
from lib.text import prose
from lib.text.tokenised import Tokenised, tokenise
from lib.text.words import written

Checkpoint = str | os.PathLike | None
CUSTOM = "encoder.sentence.module."  # how the names of a custom encoder's weights start


class Summarizer:
    """A hierarchical encoder and a pointer-generator decoder, after Pilault et al.

    Parameters
    ----------
    encoder : {"trained", "random", "identity", "esn", "delay"}
        All but the first are frozen. "esn" reads words with the random LSTM and sentences with a reservoir.
        "delay", which is not in the paper, reads words with a ring reservoir and sentences with the random LSTM.
    sentence_encoder : torch.nn.Module, optional
        Your own, in place of the sentence LSTM: (sentences, words, embedding_size) -> (sentences, words, any width).
        It never sees padding. A copy is used, in evaluation mode: frozen if `encoder` is "random", or "trained".
    preset : {"study", "paper"}
        Gives each setting below its default: see `lib.hred.PRESETS`.
    encoder_size, decoder_size, embedding_size, vocabulary_size : int
        The encoder's size counts one direction.
    attention : {"bilinear", "additive"}
        "additive" is the paper's, with input feeding. It trains several times slower.
    copying, sentence_attention, document_encoder, frozen_embeddings : bool
    continuation : bool
        Tell the decoder where in the article its last words stand, so that it can go on copying. Not in the paper.
    spectral_radius, input_scaling, leak_rate : float
        Those of "esn" and "delay". `spectral_radius=None` leaves the ESN's matrices as drawn, like the paper.
        Then, or with a radius of about 4 or more, gradients explode and the model learns little.
    identity_bias : float
    article_tokens, summary_tokens : int
        Longer texts are cut.
    epochs : float or None
        Passes over the data. None is one, or on a small corpus up to 30, to reach 1,000 updates.
    coverage_epochs, coverage_weight : float
        Further passes with coverage on, and its weight in the loss.
    optimizer : {"adam", "adagrad"}
    learning_rate, batch_size, clip
    averaging : float
        The model kept is a moving average of the weights with this decay; 0 keeps the last weights.
    record_every, validate_every : int
        Updates between rows of `history_`, and between validations and histograms.
    random_state : int
    device : str

    Attributes
    ----------
    history_ : DataFrame
        Articles seen, processor seconds, perplexities, and the relative weight change of each encoder.
    histograms_ : DataFrame
        Each encoder's weights and gradients: `counts` in equal bins from -`limit` to `limit`.
    data_ : dict
        How many training rows were used, skipped and cut.
    decoding_ : Decoding
        The defaults of `summarize`.
    """

    def __init__(
        self,
        encoder: str = "random",
        *,
        preset: str = "study",
        device: str = "cpu",
        sentence_encoder: torch.nn.Module | None = None,
        **settings: Any,
    ) -> None:
        check_choice("preset", preset, PRESETS)
        self.settings, self.device, self.sentence_encoder = PRESETS[preset], device, sentence_encoder
        self.set_params(encoder=encoder, **settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn. A preset is given as the settings that it stands for."""
        return asdict(self.settings) | {"device": self.device, "sentence_encoder": self.sentence_encoder}

    def set_params(self, **changes: Any) -> Self:
        """For the next `fit`, but `device` applies at once. If one change is refused, none is made."""
        device, module = changes.pop("device", self.device), changes.pop("sentence_encoder", self.sentence_encoder)
        if callable(changes.get("encoder")):
            raise ValueError('Pass your own module as sentence_encoder=..., with encoder="random" or "trained".')
        settings = changed(self.settings, changes)
        if module is not None and not isinstance(module, torch.nn.Module):
            raise ValueError(f"sentence_encoder must be an instance of a torch.nn.Module; got {module!r}.")
        if module is not None and settings.encoder not in ("random", "trained"):
            raise ValueError(f'A sentence_encoder needs encoder="random" or "trained"; got {settings.encoder!r}.')
        self.settings, self.device, self.sentence_encoder = settings, device, module
        return self

    def fit(self, articles: Any, summaries: Any, validation: Any = None, checkpoint: Checkpoint = None) -> Self:
        """Train from the start, or from where the file `checkpoint` got to. `validation` is (articles, summaries).

        A finished checkpoint can be carried on with more `epochs`, or with `coverage_epochs`.
        """
        for _ in self.fitting(articles, summaries, validation, checkpoint):
            pass
        return self

    def fitting(
        self, articles: Any, summaries: Any, validation: Any = None, checkpoint: Checkpoint = None
    ) -> Iterator[pd.DataFrame]:
        """`fit`, yielding the history as it grows. An earlier fit stays whole until this one ends."""
        s = self.settings
        custom = None if self.sentence_encoder is None else CustomEncoder(self.sentence_encoder, s.embedding_size)
        texts = self._tokenise(articles, summaries, s)
        skipped, vocabulary = report_empty(texts), most_frequent(texts, s.vocabulary_size)
        held = None
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise ValueError("validation must be a pair: (articles, summaries).")
            held = Examples(self._tokenise(validation[0], validation[1], s), vocabulary, s.copying)
            report_empty(held.texts, "validation ")
        check_device(self.device)
        needed = _training_bytes(HRED.blank(s, len(vocabulary), custom), texts)
        check_memory(needed, "This summariser", "Choose smaller sizes, a smaller batch_size or fewer article_tokens.")
        network = HRED.with_random_weights(s, len(vocabulary), custom)
        trainer = Trainer(network, Examples(texts, vocabulary, s.copying), held, self.device)
        for _ in trainer.run(Path(checkpoint).expanduser() if checkpoint else None):
            yield pd.DataFrame(trainer.monitor.rows)
        trainer.network.zero_grad()
        cut = texts.cut.sum(0).tolist()
        data = {"rows": len(texts), "skipped": len(skipped), "articles_cut": cut[0], "summaries_cut": cut[1]}
        recorded = trainer.monitor.rows, trainer.monitor.histograms
        self._adopt(trainer.average, vocabulary, _decoding_for(texts), data, *recorded)

    def summarize(self, articles: Any, *, whole_sentences: bool = False, **decoding: Any) -> list[str]:
        """A summary of each article, a sentence a line; for a single string, a list of one.

        Parameters
        ----------
        whole_sentences : bool
            Give the article's own sentences that the decoder attends to most, in place of the words that it writes.
        beam_size : int
        min_length, max_length : int
            In tokens. A summary is never forced to be longer than its article.
        length_penalty : float
            Summaries are ranked by log-probability / length ** length_penalty.
        block_trigrams, ban_unknown : bool
            Never repeat three words in a row; never write <unk>.
        """
        articles, texts = self._to_summarize(articles)
        report_cut(texts, self._network().settings.article_tokens)
        if whole_sentences:
            sentences = [prose.whole_sentences(article, self.vocabulary_) for article in articles]
            most = self.decoding_.adjusted(decoding).max_length
            traced = self.trace(["\N{PARAGRAPH SEPARATOR}".join(one) for one in sentences], **decoding)
            return [most_attended(*pair, most) for pair in zip(sentences, traced, strict=True)]
        found = {
            row: "".join(written(own, articles[row]))
            for rows, _, words in self._search(texts, decoding)
            for row, own in zip(rows, words, strict=True)
        }
        return [found[row] for row in range(len(texts))]

    def trace(self, articles: Any, **decoding: Any) -> list[Trace]:
        """As `summarize`, with the attention, copy probability and coverage behind each word."""
        articles, texts = self._to_summarize(articles)
        found = dict[int, Trace]()
        for rows, batch, words in self._search(texts, decoding):
            own = [articles[row] for row in rows]
            pieces = [written(*pair) for pair in zip(words, own, strict=True)]
            found |= zip(rows, traces(self._network(), batch, pieces, own, texts.cut[rows, 0]), strict=True)
        return [found[row] for row in range(len(texts))]

    def perplexity(self, articles: Any, summaries: Any) -> float:
        """exp of the mean -log P of the summaries' tokens. Comparable only between models of one vocabulary."""
        return perplexity(self.surprises(articles, summaries))

    def surprises(self, articles: Any, summaries: Any, by_kind: bool = False) -> np.ndarray:
        """(rows, 2): each summary's total -log P, and its number of tokens.

        With `by_kind`, (rows, 3, 2): the same for each of `lib.hred.training.WORD_KINDS`.
        """
        network = self._network()
        texts = self._tokenise(articles, summaries, network.settings)
        report_empty(texts)
        examples = Examples(texts, self.vocabulary_, network.settings.copying)
        return surprises(network, examples, self.device, by_kind)

    @property
    def trained_parameters_(self) -> int:
        return sum(weights.numel() for weights in self._network().parameters() if weights.requires_grad)

    def save(self, folder: str | os.PathLike, half: bool = False) -> None:
        """Write the model to a folder, for `lib.load_model`. `half` halves its size, by rounding the weights.

        A `sentence_encoder` is never rounded, and reopens with `lib.load_model(folder, classes=[ItsClass])`.
        """
        network = self._network()
        weights = {name: w.cpu() for name, w in network.state_dict().items()}
        arrays = {
            name: (w.half() if half and not name.startswith(CUSTOM) else w).numpy() for name, w in weights.items()
        }
        arrays["vocabulary"] = np.frombuffer("\n".join(self.vocabulary_).encode(), np.uint8)
        model: dict[str, Any] = {"settings": network.settings.stored(), "decoding": asdict(self.decoding_)}
        model |= {"covering": network.covering, "data": self.data_}
        model |= {"history": self._rows, "histograms": self._histograms}
        if custom := network.custom:
            model["sentence_encoder"] = custom.identity() | {"sample": custom.sample()}
        save_model(folder, "Summarizer", model, arrays)
        if custom:  # say now if it will not reopen, while that can still be mended
            try:
                _rebuilt(type(custom.module), model, weights)
            except ValueError as error:
                warnings.warn(f"The model is saved, but {error}", stacklevel=2)

    def __repr__(self) -> str:
        unusual = {n: v for n, v in asdict(self.settings).items() if v != getattr(Settings, n) or n == "encoder"}
        shown = [f"{name}={value!r}" for name, value in unusual.items()]
        if self.sentence_encoder is not None:
            shown.append(f"sentence_encoder={type(self.sentence_encoder).__name__}(...)")
        return f"Summarizer({', '.join(shown)})"

    @classmethod
    def _restore(cls, description: dict[str, Any], arrays: Arrays, find: FindClass) -> Self:
        vocabulary = arrays.pop("vocabulary").tobytes().decode().split("\n")
        weights, custom = {name: torch.tensor(array) for name, array in arrays.items()}, None
        if "sentence_encoder" in description:
            custom = _rebuilt(find(description["sentence_encoder"]["class"]), description, weights)
        model = cls(**description["settings"], sentence_encoder=copy.deepcopy(custom.module) if custom else None)
        network = HRED.blank(model.settings, len(vocabulary), custom, "cpu")
        network.load_state_dict({name: weights[name].view_as(w) for name, w in network.state_dict().items()})
        network.covering = description["covering"]
        rest = description["data"], description["history"], description["histograms"]
        model._adopt(network, vocabulary, Decoding(**description["decoding"]), *rest)
        return model

    def _adopt(
        self, network: HRED, vocabulary: list[str], decoding: Decoding, data: dict, rows: list, histograms: list
    ) -> None:
        self.network_, self.vocabulary_, self.decoding_, self.data_ = network, vocabulary, decoding, data
        self._rows, self.history_ = rows, pd.DataFrame(rows)
        self._histograms, self.histograms_ = histograms, pd.DataFrame(histograms)

    def _network(self) -> HRED:
        if not hasattr(self, "network_"):
            raise NotFittedError("This Summarizer is not trained yet. Call fit, or open one with lib.load_model.")
        check_device(self.device)
        return self.network_.to(self.device)

    @staticmethod
    def _tokenise(articles: Any, summaries: Any, settings: Settings) -> Tokenised:
        return tokenise(*as_pairs(articles, summaries), (settings.article_tokens, settings.summary_tokens))

    def _to_summarize(self, articles: Any) -> tuple[Sequence[str], Tokenised]:
        articles = [articles] if isinstance(articles, str) else list(as_texts(articles, "articles"))
        texts = self._tokenise(articles, [""] * len(articles), self._network().settings)
        if len(empty := np.flatnonzero(texts.lengths[:, 0] == 0)):
            raise ValueError(f"There are no words to summarise in {listed(empty)}.")
        return articles, texts

    def _search(self, texts: Tokenised, changes: dict[str, Any]) -> Iterator[tuple[np.ndarray, Batch, list[list[str]]]]:
        """For each batch: its rows, itself with the summaries found as targets, and their words."""
        network = self._network()
        decoding, examples = (
            self.decoding_.adjusted(changes),
            Examples(texts, self.vocabulary_, network.settings.copying),
        )
        at_once = max(1, (128 if self.device == "cpu" else 2048) // decoding.beam_size)
        for rows in track(examples.by_length(np.arange(len(texts)), at_once) if len(texts) else [], "Summarising"):
            batch = examples.batch(rows, self.device)
            found = beam_search(network, batch, decoding)
            names = (self.vocabulary_ + extra for extra in batch.extra)
            words = [[own[i] for i in ids] for ids, own in zip(found, names, strict=True)]
            yield rows, batch.with_targets([[*ids, STOP] for ids in found]), words


def _rebuilt(make: Any, description: dict[str, Any], weights: dict[str, torch.Tensor]) -> CustomEncoder:
    its_own = {name.removeprefix(CUSTOM): w for name, w in weights.items() if name.startswith(CUSTOM)}
    embedding_size = description["settings"]["embedding_size"]
    return CustomEncoder.rebuilt(make, description["sentence_encoder"], its_own, embedding_size)


def _training_bytes(network: HRED, texts: Tokenised) -> float:
    """A low estimate: the weights with their moments, average and checkpoint, and a batch's intermediate values."""
    s, K, T = network.settings, float(texts.lengths[:, 0].max()), texts.lengths[:, 1].mean()
    weights = 10 * sum(w.numel() for w in network.state_dict().values())
    for_each_word = s.embedding_size + 8 * s.encoder_size
    attention = K * (2 * s.encoder_size if s.attention == "additive" else 4)
    for_each_step = attention + len(network.embeddings) + 8 * s.decoder_size
    return 4 * (weights + min(s.batch_size, len(texts)) * (K * for_each_word + T * for_each_step))


def _decoding_for(texts: Tokenised) -> Decoding:
    """Lengths like those of the training summaries. Short ones are held to no minimum."""
    lengths = texts.lengths[texts.lengths.all(1), 1]
    least = min(int(np.quantile(lengths, 0.1)), MOST["min_length"])
    most = int(np.clip(1.2 * lengths.max(), 10, MOST["max_length"]))
    return Decoding(min_length=least if least >= 20 else 1, max_length=most, block_trigrams=True, ban_unknown=True)
