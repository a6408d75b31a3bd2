import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import lib
from lib.progress import Stopped, watched_by
from lib.text import load_embeddings

TEXTS = ["some old iron", "", "here the rain " * 5 + "snow", "apple"]


class Orthogonal(lib.Encoder):
    def __init__(self, hidden_size=30, spectral_radius=0.9):
        self.hidden_size, self.spectral_radius = hidden_size, spectral_radius

    def draw(self, dimension, rng):
        W, _ = np.linalg.qr(rng.normal(size=(self.hidden_size, self.hidden_size)))
        return {"W_in": rng.normal(size=(self.hidden_size, dimension)), "W": W}

    def states(self, vectors, W_in, W):
        x, found = np.zeros(len(W)), []
        for u in vectors:
            x = np.tanh(W_in @ u + self.spectral_radius * W @ x)
            found.append(x)
        return np.array(found)


class Counting(lib.Encoder):
    """It has no `draw` and no `__init__`."""

    def states(self, vectors):
        return np.arange(1, len(vectors) + 1)[:, None]


def frozen(encoder, **settings):
    return lib.FrozenClassifier(encoder, embeddings="random", **settings)


@pytest.mark.parametrize("readout", ["ridge", "logistic"])
def test_a_readers_encoder_learns_and_shows_its_states(toy, readout):
    model = frozen(Orthogonal(60, 0.3), readout=readout).fit(toy.text[:120], toy.label[:120])
    assert model.score(toy.text[120:], toy.label[120:]) > 0.9
    vectors, weights = load_embeddings("random").embed(TEXTS)[0], model.encoders_["forward"].weights
    assert np.allclose(model.states(TEXTS[0]), model.encoder.states(vectors, **weights), atol=1e-6)
    assert [states.shape for states in model.states(TEXTS)] == [(3, 60), (0, 60), (16, 60), (1, 60)]
    assert model.tokens(TEXTS[0]) == ["some", "old", "iron"]


@pytest.mark.parametrize(("pooling", "pooled"), [("final", 3), ("mean", 2), ("max", 3)])
def test_pooling_directions_and_pairs_come_for_nothing(toy, pooling, pooled):
    model = frozen(Counting(), direction="both", pooling=pooling).fit(toy.text, toy.label)
    assert model.states("a b c").tolist() == [[1, 3], [2, 2], [3, 1]]
    assert model.transform(["a b c", ""]).tolist() == [[pooled] * 2, [0, 0]]
    model.set_params(direction="forward").fit(np.c_[toy.text, toy.text], toy.label)
    assert model.transform([("a", "a b c")]).tolist() == [[1, pooled, pooled - 1]]


def test_several_stand_side_by_side_and_each_has_its_own_draw_and_settings(toy):
    model = frozen([Orthogonal(), Orthogonal(), Counting()])
    first, second, third = np.hsplit(model.fit_transform(toy.text, toy.label), [30, 60])
    assert np.array_equal(first, frozen(Orthogonal()).fit_transform(toy.text, toy.label))
    assert not np.allclose(first, second) and third.shape[1] == 1
    assert clone(model).set_params(encoder__1__hidden_size=5).fit_transform(toy.text, toy.label).shape[1] == 36


def test_a_fitted_model_keeps_to_the_settings_that_it_was_fitted_with(toy, tmp_path):
    model = frozen(Orthogonal()).fit(toy.text, toy.label)
    before = model.decision_function(TEXTS)
    model.set_params(encoder__spectral_radius=0).save(tmp_path)
    for each in (model, lib.load_model(tmp_path, classes=[Orthogonal])):
        assert np.array_equal(each.decision_function(TEXTS), before)


@pytest.mark.parametrize("pooling", ["final", "mean", "max"])
@pytest.mark.parametrize(
    "encoder",
    [
        lib.ReservoirEncoder(9, warm_up=2),
        lib.ReservoirEncoder(9, topology="sparse"),
        lib.MeanEncoder(),
        lib.ProjectionEncoder(9),
        lib.LSTMEncoder(9),
        lib.MaximumEncoder(9),
    ],
    ids=repr,
)
def test_each_fast_path_gives_what_states_gives(toy, encoder, pooling):
    class Slow(type(encoder)):
        def states(self, vectors, **weights):
            return -super().states(vectors, **weights)

    fast = frozen(encoder, direction="both", pooling=pooling).fit(toy.text[:9], toy.label[:9])
    for text in ("some old iron", "here the rain " * 5):
        ahead, behind = np.hsplit(fast.states(text), 2)
        final = np.append(ahead[-1], behind[0])
        expected = final if pooling == "final" else getattr(fast.states(text), pooling)(0)
        assert np.allclose(fast.transform([*TEXTS, text])[-1], expected, atol=1e-4)
    if pooling == "mean":  # a subclass's own `states` is what runs
        slow = frozen(Slow(**encoder.get_params()), direction="both").fit(toy.text[:9], toy.label[:9])
        assert np.allclose(slow.transform(TEXTS), -fast.transform(TEXTS), atol=1e-4)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda v: v.mean(0), r"shape \(300,\)"),
        (lambda v: v.T, r"shape \(300, 2\)"),
        (lambda v: v[:, :7], r"must be \(2, 300\)"),
        (lambda v: np.log(-abs(v)), "NaN"),
        (lambda v: v / 0, "infinite"),
        (lambda v: 1j * v, "real numbers"),
        (lambda v: None, "None"),
    ],
)
def test_a_fault_is_reported_with_the_class_and_the_text(fault, cause):
    class Faulty(lib.Encoder):
        def states(self, vectors):
            return fault(vectors) if len(vectors) == 2 else vectors

    for call in (
        lambda model: model.fit(["a", "odd one", "b"], [0, 1, 1]),
        lambda model: model.fit(["a", "b"], [0, 1]).predict(["c"] * 4500 + ["odd one"]),
    ):
        with pytest.raises(ValueError, match=cause) as raised:
            call(frozen(Faulty(), direction="backward"))
        assert "Faulty.states" in str(raised.value) and "'odd one'" in str(raised.value)


def test_slips_in_writing_one_name_their_cause():
    class Drifting(Orthogonal):
        def states(self, vectors, W_in, W):
            W *= 0.9

    class Bare(lib.Encoder):
        def draw(self, dimension, rng):
            return np.eye(3)

    for encoder, error, cause in [
        (Drifting(), ValueError, r"(?s)read-only.*Drifting.states, on the text 'a'"),
        (Bare(), ValueError, "Bare.draw must return a dict"),
        (lib.Encoder(), NotImplementedError, "needs a method states"),
        (Orthogonal, ValueError, "with brackets"),
        ([], ValueError, "must be a lib.Encoder"),
    ]:
        with pytest.raises(error, match=cause):
            frozen(encoder).fit(["a", "b"], [0, 1])


def test_it_shows_progress_and_stops_within_a_text(toy):
    def stop(label, done, total):
        if (label, done, total) == ("Encoding", 3, len(toy)):
            raise Stopped

    with watched_by(stop), pytest.raises(Stopped):
        frozen(Orthogonal()).fit(toy.text, toy.label)


class Odd(lib.Encoder):
    """Weights and settings of every kind that a reader might use."""

    def __init__(self, sizes=(2,), names=None, inner=None, squash=np.tanh):
        self.sizes, self.names, self.inner, self.squash = sizes, names, inner, squash

    def draw(self, dimension, rng):
        W = sparse.csr_matrix(np.triu(rng.random((self.sizes[0], dimension))))
        return {"W": W, "gain": rng.random(), "turn": np.exp(1j * rng.random(self.sizes[0])), "order": [1, 0]}

    def states(self, vectors, W, gain, turn, order):
        assert isinstance(gain, float)
        return self.squash(gain * (W @ vectors.T).T * turn).real[:, order]


def test_it_is_saved_whole_and_a_file_never_says_what_to_import(toy, tmp_path):
    odd = Odd([3, 1], {"a": (1, 2)}, Counting())
    model = frozen([odd, Orthogonal()], readout="logistic", random_state=None).fit(toy.text, toy.label)
    model.save(tmp_path)
    with pytest.raises(ValueError, match=r"classes=\[Odd\]"):
        lib.load_model(tmp_path)
    loaded = lib.load_model(tmp_path, classes=[Odd, Orthogonal, Counting])
    assert np.array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS)) and repr(loaded) == repr(model)
    assert __name__ not in (tmp_path / "model.json").read_text()


def test_a_subclass_and_a_readers_topology_load_too(toy, tmp_path):
    class Mine(lib.BiESNClassifier):
        pass

    def ladder(size, rng):
        return np.eye(size, k=-1)

    model = Mine(hidden_size=9, topology=ladder, embeddings="random").fit(toy.text, toy.label)
    model.save(tmp_path)
    loaded = lib.load_model(tmp_path, classes=[Mine, ladder])
    assert type(loaded) is Mine and np.array_equal(loaded.decision_function(TEXTS), model.decision_function(TEXTS))


def test_the_stored_format_still_opens():
    """The fixture is never regenerated."""
    fixtures = Path(__file__).parents[1] / "fixtures"
    expected, table = json.loads((fixtures / "encoder-3" / "expected.json").read_text()), "model-1/vectors.txt"
    model = lib.load_model(fixtures / "encoder-3", embeddings=fixtures / table, classes=[Odd, Orthogonal, Counting])
    assert np.allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-5)


def test_a_mixins_states_are_the_ones_that_are_pooled(toy):
    class Ones:
        def states(self, vectors, **weights):
            return np.ones((len(vectors), 3))

    class Mixed(Ones, lib.ReservoirEncoder):
        pass

    assert frozen(Mixed(16)).fit(toy.text, toy.label).transform(["apple"]).tolist() == [[1, 1, 1]]


def test_what_could_not_be_loaded_is_refused_first(toy, tmp_path):
    class Keeping(Counting):
        def draw(self, dimension, rng):
            self.W = rng.normal(size=3)
            return {}

    with pytest.raises(ValueError, match=r"Keeping\.draw sets self\.W"):
        frozen(Keeping()).fit(toy.text, toy.label)
    model = frozen(lib.ReservoirEncoder(8, topology=lambda size, rng: np.eye(size))).fit(toy.text, toy.label)
    with pytest.raises(TypeError, match="named functions"):
        model.save(tmp_path)
