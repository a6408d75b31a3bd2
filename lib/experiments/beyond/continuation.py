"""Whether a trained encoder mostly learns which words came just before, and whether frozen parts can supply that."""

from dataclasses import asdict, replace
from itertools import product
from typing import Any

from lib.experiments.pilault import runs as pilault
from lib.experiments.recorder import Recorder
from lib.experiments.summary_runs import WATCHED, ProbeRun, SummaryRun

CENTRE = {"spectral_radius": 0.9, "input_scaling": 1.0}
AROUND = {"spectral_radius": (0.5, 1.3), "input_scaling": (0.5, 2.0)}
SEEDS = 3
MODELS = (  # (encoder, continuation); those that decide the question go first
    ("delay", True),
    ("trained", True),
    ("random", True),
    ("delay", False),
    ("trained", False),
    ("random", False),
    ("esn", True),
    ("esn", False),
)
STAGES = (0.003, 0.01, 0.03, 0.1, 0.3)  # passes; each carries on from the one before
WIDTHS = (16, 256)  # beside the usual one
WHOLE = {"offset": None, "count": 0}  # no direction is removed
NEIGHBOURS, REMOVED = {"the word before": -1, "the word after": 1}, (4, 8, 16, 32)
PASSES, LENGTHS, WIDER_BEAMS = (1, 2), (55, 65, 80), (8, 16)


def delay_line(record: Recorder) -> None:
    """The delay line's spectral radius and input scaling, one at a time, on validation data."""
    best_delay_line(record)
    # No candidate: it asks whether the ring adds anything to the one word before.
    no_ring = pilault._run(record, "delay, no ring", "delay", pilault.SHORT | CENTRE | {"spectral_radius": 0.0})
    record(replace(no_ring, scored_on="validation"))


def table(record: Recorder) -> None:
    """Trained, random, ESN and delay encoders, with and without continuation: perplexity by kind of word, and ROUGE."""
    chosen, rouge = best_delay_line(record), record.beside("news-continuation-rouge")
    for seed, (encoder, continuation) in product(range(SEEDS), MODELS):
        label = f"{encoder} + continuation" if continuation else encoder
        settings = pilault.SHORT | {"continuation": continuation} | (chosen if encoder == "delay" else {})
        model = pilault._run(record, label, encoder, settings, seed)
        record(model)
        rouge(replace(model, decoding=pilault.DECODINGS[-1], rows=pilault.SCORED))
    rouge(SummaryRun("lead-3", scored_on="test", decoding={}, rows=pilault.SCORED))


def probes(record: Recorder) -> None:
    """What a ridge reads off the word states: of each encoder, as the trained one trains, and at three widths."""
    before = None
    for epochs in STAGES:
        model = replace(_short(record, "trained", epochs=epochs), after=before)
        record(_probe(model))
        before = model.settings
    record.each([_probe(_short(record, "random")), _probe(_short(record, "delay", **best_delay_line(record)))])
    record.each([_probe(_short(record, kind, encoder_size=size)) for size in WIDTHS for kind in ("random", "trained")])


def widths(record: Recorder) -> None:
    """The random and the trained encoder's surprise by kind of word, at three widths."""
    sizes = sorted([pilault.SHORT["encoder_size"], *WIDTHS])
    models = [_probe(_short(record, kind, encoder_size=size)) for size in sizes for kind in ("random", "trained")]
    record.each([replace(model, rows=WATCHED, removed=WHOLE) for model in models])


def removal(record: Recorder) -> None:
    """The trained encoder's perplexity without the directions of the word before, of the word after, or random ones."""
    cuts: list[tuple[str, dict[str, Any]]] = [("nothing", WHOLE)]
    for count in REMOVED:
        cuts += [(label, {"offset": offset, "count": count}) for label, offset in NEIGHBOURS.items()]
        cuts += [("random directions", {"offset": None, "count": count, "seed": seed}) for seed in range(SEEDS)]
    model = _probe(_short(record, "trained"))
    record.each([replace(model, label=label, rows=WATCHED, removed=removed) for label, removed in cuts])


def best(record: Recorder) -> None:
    """The delay line and the trained encoder, both with continuation, with passes and decoding chosen on validation."""
    frozen = best_model(record, "delay")
    for run in (frozen, best_model(record, "trained", passes=(frozen.settings["epochs"],))):
        record.each([run, replace(run, decoding=None, rows=None)])


def best_model(record: Recorder, encoder: str, passes: tuple[int, ...] = PASSES) -> SummaryRun:
    """The run with the best mean ROUGE on 1,000 validation articles: first passes and length, and then the beam."""
    knobs = best_delay_line(record) if encoder == "delay" else {}
    trials, before = [], None
    for epochs in passes:
        model = _short(record, encoder, **knobs, continuation=True, epochs=epochs, validate_every=500)
        model = replace(model, label=f"{encoder} + continuation", after=before, scored_on="validation", rows=WATCHED)
        trials += [replace(model, decoding=pilault.DECODINGS[-1] | {"min_length": least}) for least in LENGTHS]
        before = model.settings
    chosen = _highest_rouge(record, trials)
    wider = [replace(chosen, decoding={**(chosen.decoding or {}), "beam_size": size}) for size in WIDER_BEAMS]
    return replace(_highest_rouge(record, [chosen, *wider]), scored_on="test", rows=pilault.SCORED)


def _highest_rouge(record: Recorder, trials: list[SummaryRun]) -> SummaryRun:
    found = record.beside("news-best-search").each(trials)
    scores = [sum(trial["results"][kind] for kind in ("rouge1", "rouge2", "rougeLsum")) for trial in found]
    return trials[scores.index(max(scores))]


def _short(record: Recorder, encoder: str, **changes: Any) -> SummaryRun:
    return pilault._run(record, encoder, encoder, pilault.SHORT | changes)


def _probe(model: SummaryRun) -> ProbeRun:
    return ProbeRun(**asdict(replace(model, rows=200)))


def best_delay_line(record: Recorder) -> dict[str, Any]:
    """The knobs with the lowest validation perplexity, without continuation."""
    trials = [CENTRE, *(CENTRE | {name: value} for name, values in AROUND.items() for value in values)]
    runs = [pilault._run(record, "delay", "delay", pilault.SHORT | knobs) for knobs in trials]
    found = record.beside("news-delay").each([replace(run, scored_on="validation") for run in runs])
    perplexities = [trial["results"]["perplexity"] for trial in found]
    return trials[perplexities.index(min(perplexities))]
