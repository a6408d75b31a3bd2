"""`untrained predict`"""

from argparse import Namespace

import numpy as np

from lib.cli.common import as_file, check_out, reading, write_beside
from lib.corpora.reading import read_rows
from lib.storage import load_model


def main(arguments: Namespace) -> None:
    check_out(arguments)
    model = load_model(arguments.model, embeddings=arguments.embeddings)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{arguments.model} is a summariser. Use `untrained summarize --model {arguments.model}`.")
    if hasattr(model, "device"):
        from lib.devices import check_device

        check_device(arguments.device)
        model.set_params(device=arguments.device)
    with as_file(arguments.file) as path:
        rows = read_rows(path, pairs=model.paired_, **reading(arguments, path, {"text": model.columns_}))
    texts = rows.table.iloc[:, rows.text].map(str.strip)
    filled, chances = (texts != "").all(axis=1).to_numpy(), model.predict_proba(texts)
    columns = {"prediction": model.classes_[chances.argmax(1)], "probability": chances.max(1).round(4)}
    if arguments.probabilities:
        columns |= {f"probability {label}": own.round(4) for label, own in zip(model.classes_, chances.T, strict=True)}
    write_beside(arguments, rows.table, {name: np.where(filled, own, np.array(None)) for name, own in columns.items()})
