"""The trained part of a model: from states or sentence embeddings to class scores."""
