import re
from pathlib import Path

import lib

ORDER = (
    "lazy checks devices progress files storage corpora text reservoirs readouts classifiers hred experiments "
    "advice ablation plots widgets cli __main__"
)


def test_a_folder_imports_only_from_those_above_it():
    root, rank = Path(lib.__file__).parent, ORDER.split().index
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for imported in re.findall(r"^\s*(?:from|import) lib(?:\.| import )(\w+)", path.read_text("utf-8"), re.M):
            assert rank(imported) <= rank(own), f"{path} imports lib.{imported}"
