"""A saved model's answers for the rows of a user's file."""

from typing import Any

import pandas as pd


def predictions(model: Any, texts: pd.DataFrame, probabilities: bool = False, **decoding: Any) -> pd.DataFrame:
    """A classifier's prediction and probability, or a summariser's summary. A row with no text gets empty cells.

    `texts` has one column, or two for pairs. With `probabilities`, each class gets a column too.
    """
    if hasattr(model, "summarize"):
        documents = texts.iloc[:, 0]
        filled = documents[documents.map(lambda text: any(map(str.isalnum, text)))]
        return pd.DataFrame({"summary": model.summarize(filled, **decoding)}, filled.index).reindex(texts.index)
    texts = texts.map(str.strip)
    chances = model.predict_proba(texts)
    columns = {"prediction": model.classes_[chances.argmax(1)], "probability": chances.max(1).round(4)}
    if probabilities:
        columns |= {f"probability {label}": own.round(4) for label, own in zip(model.classes_, chances.T, strict=True)}
    answers = pd.DataFrame(columns, texts.index).astype(object)
    answers[(texts == "").any(axis=1)] = None
    return answers


def with_columns(table: pd.DataFrame, columns: Any) -> pd.DataFrame:
    """The table with new columns at its right, under headings that it does not have yet."""
    table = table.copy()
    for name, values in columns.items():
        while name in table.columns:
            name = f"new {name}"
        table.insert(table.shape[1], name, values)
    return table
