import pandas as pd
import pytest

import lib


@pytest.fixture
def tickets():
    """Fifteen texts of our own, five in each class."""
    things = ["card", "parcel", "café order", "account", "invoice"]
    forms = {
        "billing": "My {} was charged twice, please refund £5",
        "bug": 'The "open {}" button does nothing',
        "delivery": "Still no sign of the {}; where is it?",
    }
    rows = [(form.format(thing), label) for thing in things for label, form in forms.items()]
    return pd.DataFrame(rows, columns=["text", "label"])


@pytest.fixture
def read(tmp_path):
    """`read(content, name, **options)` writes a file and gives its rows and report. A function writes its own."""

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = lib.read_labelled(path, quiet=True, **options)
        return table.to_numpy().tolist(), table.attrs["reading"]

    return read
