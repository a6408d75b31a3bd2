"""From strings to token vectors."""

from lib.text.embedded import EmbeddedTexts
from lib.text.embeddings import load_embeddings
from lib.text.tables import Embeddings

__all__ = ["EmbeddedTexts", "Embeddings", "load_embeddings"]
