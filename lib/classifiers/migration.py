"""A classifier of an earlier format, brought up to date as it is read. The file keeps it as it was."""

import json
from typing import Any

import numpy as np

from lib.classifiers.familiarity import BITS
from lib.support.storage import Arrays
from lib.text.terms import shortened, term_hash


def migrated(description: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    description, arrays = {"columns": [], "feature_names": []} | description, dict(arrays)
    if isinstance(pairs := description["settings"].get("class_weight"), list):  # format 2
        description["settings"]["class_weight"] = {"dict": pairs}
    for name, array in list(arrays.items()) if description["version"] < 5 else []:  # they let the texts be read
        if name == "terms":  # TF-IDF's, as JSON
            arrays[name] = np.array([term_hash(term) for term in json.loads(array.tobytes())])
        elif name.endswith(".terms") and array.dtype == np.uint64:  # an NGramEncoder's
            arrays[name] = shortened(array)
        elif name.startswith("familiarity.") and name.endswith(".known"):  # runs of five letters, with no counts
            side = name.removesuffix(".known")
            arrays |= {f"{side}.hashes": shortened(array, BITS), f"{side}.weights": np.ones(len(array))}
            arrays[f"{side}.bars"] = arrays[f"{side}.bar"].repeat(2) + 1e-9  # all or nothing, as it was
    return description, arrays
