"""Opening a pretrained transformer and its tokeniser. Code that comes with a model is never run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import httpx

from lib.support.files import Unavailable

try:
    import transformers
except ImportError:
    raise ImportError('Contextual embeddings need an extra: pip install -e ".[contextual]"') from None

Transformer = tuple[Any, Any]  # a tokeniser, and a model that gives a state for each token


def open_minilm(folder: Path, layers: int, tokens: int) -> Transformer:
    """One of the MiniLM family, from the two files that its table of input vectors has already brought."""
    config = transformers.BertConfig(
        vocab_size=tokens, num_hidden_layers=layers, hidden_size=384, intermediate_size=1536
    )
    model = transformers.BertModel.from_pretrained(folder, config=config, use_safetensors=True)
    return transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json")), model


def open_transformer(source: str) -> Transformer:
    """From a folder, or by its name on the hub. The hub is asked only if this machine has no whole copy."""
    try:
        if (folder := Path(source).expanduser()).is_dir():
            return _open_folder(folder)
        with suppress(OSError):
            return _open_folder(_snapshot(source, local_files_only=True))
        try:
            return _open_folder(_snapshot(source, token=False))
        except OSError as error:  # it may be private or gated, and only then is the user's token needed
            if not constants.ENDPOINT.startswith("https://"):
                raise OSError(f"{error} A token is sent only to an https:// endpoint.") from None
            return _open_folder(_snapshot(source))
    except HFValidationError:
        raise Unavailable(f"The transformer {source} is neither a folder nor a name on the hub.") from None
    except (OSError, ValueError, httpx.HTTPError) as error:
        raise Unavailable(f"The transformer {source} could not be opened: {error}") from None


def _snapshot(repository: str, **options: Any) -> str:
    wanted = ["*.json", "*.txt", "*.model", "model*.safetensors"]
    return snapshot_download(repository, allow_patterns=wanted, ignore_patterns="*/*", **options)


@torch.no_grad()
def _open_folder(folder: str | Path) -> Transformer:
    model = transformers.AutoModel.from_pretrained(
        folder, dtype="float32", use_safetensors=True, trust_remote_code=False
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    # With no files to read, transformers makes up a tokeniser that knows only the special tokens, and perhaps a space.
    if len(tokenizer.get_vocab().keys() - tokenizer.all_special_tokens) <= 1:
        raise OSError(f"{folder} has no tokenizer. Save the model's tokenizer there, with its save_pretrained.")
    ids = torch.ones((1, 8), dtype=torch.long)
    for part in (model, model.get_encoder()):  # T5 as a whole also wants a text to decode
        with suppress(ValueError, TypeError, AttributeError):
            if part(input_ids=ids).last_hidden_state.shape == (1, 8, part.config.hidden_size):
                return tokenizer, part
    raise ValueError(f"a {type(model).__name__} does not give a vector for each token. Use a text model, such as BERT.")
