"""`untrained predict`"""

from argparse import Namespace

from lib.bench.predictions import predictions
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
    answers = predictions(model, rows.table.iloc[:, rows.text], arguments.probabilities)
    write_beside(arguments, rows.table, answers)
