import gzip
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

import lib
from lib.support import files
from lib.text import embeddings, load_embeddings

TABLE = "Apple 2 0\napple 0 2\npear -2 0\npear 9 9\nfig 0 -2\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "fruit.txt").write_text(TABLE)
    return tmp_path / "fruit.txt"


def test_case_is_kept_then_lowered_and_the_median_length_is_one(path):
    assert load_embeddings(path).embed(["Apple apple APPLE Pear"])[0].tolist() == [[1, 0], [0, 1], [0, 1], [-1, 0]]


def test_each_unknown_word_has_one_fixed_vector(path):
    first, second = load_embeddings(path).embed(["quince medlar", "quince"])
    assert np.array_equal(first[0], second[0]) and not np.allclose(first[0], first[1])
    assert np.linalg.norm(first, axis=1) == pytest.approx(1)


def test_unscaled_is_the_papers_look_up(path):
    known, unknown = load_embeddings(path, scaled=False).embed(["Apple quince"])[0]
    assert known.tolist() == [2, 0]
    assert ((unknown > 0) & (unknown < 1)).all()


def test_words_split_as_in_the_treebank():
    tokens = load_embeddings("random").tokenize("Ann's well-known café isn’t $3.50, ок?")
    assert tokens == ["Ann", "'s", "well-known", "café", "is", "n’t", "$", "3.50", ",", "ок", "?"]


def test_words_with_combining_marks_are_found(tmp_path):
    (tmp_path / "marks.txt").write_text("हिन्दी 1 0\ncafé 0 1\n", "utf-8")
    assert load_embeddings(tmp_path / "marks.txt").embed(["हिन्दी cafe\u0301"])[0].tolist() == [[1, 0], [0, 1]]


def test_fasttext_is_downloaded_and_read(server, monkeypatch):
    server.files["/cc.gz"] = gzip.compress(f"5 2\n{TABLE}".encode())
    monkeypatch.setattr(embeddings, "FASTTEXT", replace(embeddings.FASTTEXT, url=f"{server.url}/cc.gz"))
    assert load_embeddings("fasttext").embed(["fig"])[0].tolist() == [[0, -1]]


def test_coverage_is_the_share_of_letters_in_known_words(path):
    assert load_embeddings(path).coverage(["PEAR, 12 quince"]) == 4 / 10
    assert load_embeddings(path).coverage(["12"]) == load_embeddings("random").coverage(["quince"]) == 1


def test_the_multilingual_table_keeps_case_and_the_starts_of_words(server, monkeypatch):
    """A made-up table of the same form stands in for the large download."""
    pieces = ["<unk>", "▁Bank", "▁bank", "bank", "▁", "卡"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    server.files["/tokenizer.json"] = tokenizer.to_str().encode()
    server.files["/model.safetensors"] = safetensors.numpy.save({"embeddings.word_embeddings.weight": np.eye(6)})
    remotes = [files.Remote(path[1:], server.url + path) for path in server.files]
    monkeypatch.setattr(embeddings.Pinned, "files", lambda _: remotes)
    table = load_embeddings("multilingual")
    assert table.embed(["Bank  bank Bankbank 卡"])[0].argmax(1).tolist() == [1, 2, 1, 3, 4, 5]
    assert table.coverage(["Bank 卡 xyz"]) == 5 / 8


def test_missing_tables_are_named():
    with pytest.raises(files.Unavailable, match=r"tokenizer\.json and model\.safetensors"):
        load_embeddings("minilm")
    with pytest.raises(FileNotFoundError, match=r"'minilm', 'multilingual'.*contextual:.*glove"):
        load_embeddings("glove")


def test_minilm_agrees_with_its_own_tokeniser_on_whole_texts(real):
    table = real("minilm")
    tokenizer = Tokenizer.from_str(table._tokenizer.to_str())

    @given(st.lists(st.text(st.sampled_from("ab cé中😀\t\n\x1f\xa0-'.") | st.characters(codec="utf-8")), max_size=5))
    def check(texts):
        for text, found in zip(texts, table.embed(texts), strict=True):
            assert np.array_equal(found, table._vectors[tokenizer.encode(text, add_special_tokens=False).ids])
            assert sum(pieces for _, pieces in table.words(text)) == len(found)

    check()
    many = [f"word{n} other" for n in range(1200)]
    assert np.array_equal(table.embed(many)[1100], table.embed(many[1100:1101])[0])
    assert len(table.embed(["word " * 1000])[0]) == 1000
    assert np.median(np.linalg.norm(table._vectors, axis=1)) == pytest.approx(1)
    assert [word for word, _ in table.words("Unbelievably, Zoë 😀")] == ["Unbelievably", ",", "Zoë", "😀"]


@pytest.fixture
def bert(tmp_path):
    """A tiny transformer with random weights."""
    transformers = pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "fox", "##es"]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=8, max_position_embeddings=16, **sizes)).eval()
    model.save_pretrained(tmp_path / "bert")
    transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(tmp_path / "bert")
    return f"contextual:{tmp_path / 'bert'}", model


def test_contextual_states_are_the_last_layer_and_are_remembered_in_memory_alone(bert, monkeypatch):
    name, model = bert
    table = load_embeddings(name, scaled=False)
    found = table.embed(["Red foxes", "red " * 40, ""])
    with torch.no_grad():
        expected = model(torch.tensor([[2, 5, 6, 7, 3]])).last_hidden_state[0]
    assert np.allclose(found[0], expected, atol=2e-3)
    assert found.lengths.tolist() == [5, 42, 2]
    assert table.words("Red foxes") == [("[CLS]", 1), ("Red", 1), ("foxes", 2), ("[SEP]", 1)]
    assert np.linalg.norm(load_embeddings(name).embed(["fox"])[0], axis=1) == pytest.approx(1, abs=0.05)
    monkeypatch.setattr(table, "_compute", None)
    assert np.array_equal(table.embed(["", "Red foxes", ""])[1], found[0])
    assert not files.cache_folder().exists()  # a text can be read back from its states


def test_each_window_of_a_long_text_has_its_start_and_end(bert):
    name, model = bert
    table, text = load_embeddings(name, scaled=False), "red " * 14 + "fox " * 14 + "red"
    with torch.no_grad():
        first, second, third = (model(torch.tensor([[2, *ids, 3]]))[0][0] for ids in ([5] * 14, [6] * 14, [5]))
    assert np.allclose(table.embed([text])[0], torch.cat([first[:-1], second[1:-1], third[1:]]), atol=2e-3)
    assert sum(pieces for _, pieces in table.words(text)) == 31


def with_bert_s_tokeniser(bert, kind, **sizes):
    """Another tiny model, in the folder of the `bert` fixture."""
    transformers = pytest.importorskip("transformers")
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, vocab_size=8, **sizes)).eval()
    model.save_pretrained(bert[0].removeprefix("contextual:"))
    return model


LAYER = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
KINDS = {
    "bert": LAYER,
    "xlnet": {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 8},
    "t5": {"d_model": 8, "num_layers": 1, "num_heads": 2, "d_kv": 4, "d_ff": 8},
    "roberta": LAYER | {"max_position_embeddings": 16},
    "xlm-roberta": LAYER,
    "gpt2": {"n_embd": 8, "n_layer": 1, "n_head": 2},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_folder_is_read_again_and_each_kind_of_transformer_gives_its_own_states(bert, kind):
    before = load_embeddings(bert[0], scaled=False)
    assert load_embeddings(bert[0], scaled=False) is before
    model = with_bert_s_tokeniser(bert, kind, **KINDS[kind])
    assert load_embeddings(bert[0], scaled=False).fingerprint != before.fingerprint
    found = load_embeddings(bert[0], scaled=False).embed(["Red foxes", "red " * 600])
    with torch.no_grad():
        expected = (model.encoder if kind == "t5" else model)(torch.tensor([[2, 5, 6, 7, 3]]))[0][0]
    assert np.allclose(found[0], expected, atol=2e-3)
    assert found.lengths.tolist() == [5, 602]


def test_a_model_that_reads_no_text_is_refused(bert):
    with_bert_s_tokeniser(bert, "vit", image_size=4, patch_size=2, **LAYER)
    with pytest.raises(files.Unavailable, match="ViTModel does not give a vector for each token"):
        load_embeddings(bert[0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_without_its_tokenizer_is_refused(bert, kind, tmp_path):
    shutil.rmtree(tmp_path / "bert")
    with_bert_s_tokeniser(bert, kind, **KINDS[kind])
    with pytest.raises(files.Unavailable, match="bert has no tokenizer"):
        load_embeddings(bert[0])


def test_a_model_finds_its_moved_transformer_by_the_folder_alone(bert, toy, tmp_path):
    model = lib.MeanEmbeddingClassifier(embeddings=bert[0]).fit(toy.text, toy.label)
    model.save(tmp_path / "model")
    expected, moved = model.predict_proba(toy.text), (tmp_path / "bert").rename(tmp_path / "moved")
    assert np.allclose(lib.load_model(tmp_path / "model", embeddings=moved).predict_proba(toy.text), expected)


def test_a_missing_folder_is_refused(bert):
    with pytest.raises(files.Unavailable, match="bert-moved is neither a folder nor a name on the hub"):
        load_embeddings(f"{bert[0]}-moved")


def test_the_default_transformer_needs_only_the_files_of_its_table(real):
    """Offline, and equal to what the hub's own configuration gives, so that saved models open."""
    pytest.importorskip("transformers")
    real("minilm")
    table = load_embeddings("contextual:sentence-transformers/all-MiniLM-L6-v2")
    assert table.fingerprint == "9fefe9a82618227130b2a012721488176f309f958a519747680455b00c383578"
    texts = table.embed(["A man is playing a guitar.", "Someone makes music.", "The tax is due in April."])
    first, alike, other = (text.mean(0) / np.linalg.norm(text.mean(0)) for text in texts)
    assert first @ alike > first @ other + 0.2


@pytest.mark.parametrize("pinned", [embeddings.MINILM, embeddings.MULTILINGUAL], ids=lambda pinned: pinned.table)
def test_a_default_transformer_is_asked_for_at_its_revision_with_no_token(pinned, server, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    embeddings._contextual.cache_clear()
    with pytest.raises(files.Unavailable, match="HTTP 404"):
        load_embeddings(f"contextual:{pinned.repository}")
    assert server.asked == [f"/{pinned.repository}/resolve/{pinned.revision}/tokenizer.json"]
    assert server.headers[0]["Authorization"] is None


def test_no_token_is_sent_over_plain_http(server, monkeypatch, tmp_path):
    pytest.importorskip("transformers")
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", tmp_path)
    with pytest.raises(files.Unavailable, match="only to an https:// endpoint"):
        load_embeddings("contextual:me/private")
    assert server.asked and not any(sent["Authorization"] for sent in server.headers)


@pytest.mark.parametrize(
    ("place", "tokens"), [("cached", []), ("public", [False]), ("private", [False, "the user's own"])]
)
def test_the_hub_is_asked_only_if_needed_and_with_a_token_only_if_it_refuses(
    bert, monkeypatch, tmp_path, place, tokens
):
    sent = []

    def snapshot_download(_, local_files_only=False, token="the user's own", **patterns):
        if not local_files_only:
            sent.append(token)
        if (local_files_only and place != "cached") or (place == "private" and not token):
            raise OSError("Not found.")
        return tmp_path / "bert"

    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", "https://hub.invalid")
    monkeypatch.setattr("lib.text.pretrained.snapshot_download", snapshot_download)
    assert load_embeddings(f"contextual:me/{place}").dimension == 8
    assert sent == tokens
