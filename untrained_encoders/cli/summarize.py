"""`untrained summarize`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from lib.corpora.reading import read_rows
from lib.corpora.reading.formats import read_document
from lib.own_data.predictions import predictions
from lib.support.files import replacing, study_folder
from lib.support.storage import load_model
from untrained_encoders.cli.common import READING, TABLES, answer, as_file, check_out, given, note, write_beside


def main(arguments: Namespace) -> None:
    options = given(arguments, *READING)
    is_table = arguments.file.suffix.lower() in TABLES or bool(options.keys() - {"encoding"})
    check_out(arguments, is_table)
    with as_file(arguments.file) as path:
        read: Any = read_rows(path, **options) if is_table else read_document(path, arguments.encoding)
    model = _model(str(arguments.model or "random"))
    decoding = given(arguments, "beam_size", "min_length", "max_length")
    if arguments.model is None:
        note("This is the paper's random encoder. `--model best-frozen` is the better choice.")
    model.device = arguments.device
    if is_table:
        if len(read.text) > 1:
            raise ValueError("A summariser reads one column. Give --text once.")
        write_beside(arguments, read.table, predictions(model, read.table.iloc[:, read.text], **decoding))
        return
    (summary,) = model.summarize(read, **decoding)
    if arguments.out:
        with replacing(arguments.out) as scratch:
            scratch.write_text(f"{summary}\n", "utf-8")
    answer(arguments, {"summary": summary}, f"Wrote {arguments.out}." if arguments.out else summary)


def _model(name: str) -> Any:
    shipped = {path.parent.name: path.parent for path in (study_folder() / "data" / "checkpoints").glob("*/model.json")}
    if name not in shipped and not Path(name).exists():
        others = f" The shipped ones are {', '.join(sorted(shipped))}." if shipped else ""
        raise FileNotFoundError(f"There is no model {name!r}. Give --model a folder made by `untrained fit`.{others}")
    model = load_model(name if (Path(name) / "model.json").exists() else shipped.get(name, name))
    if not hasattr(model, "summarize"):
        raise ValueError(f"{name} is a classifier. Use `untrained predict`.")
    return model
