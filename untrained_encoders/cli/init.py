"""`untrained init`"""

import json
import re
from argparse import Namespace
from pathlib import Path

from lib.support.checks import counted
from lib.support.files import replacing, shipped_study
from untrained_encoders.cli import command_line
from untrained_encoders.cli.common import answer

PARTS = (
    "notebooks/[0-9]*.ipynb",
    "docs/*.*",
    "data/README.md",
    "data/examples/*.*",
    "data/results/*.jsonl",
    "data/checkpoints/*/*.*",
)
TEACHERS_PAGE = "teaching.md"


def main(arguments: Namespace) -> None:
    source, folder, written, kept = shipped_study(), arguments.folder, list[Path](), list[Path]()
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Name a folder.")
    for path in sorted(path for part in PARTS for path in source.glob(part)):
        target, content = folder / path.relative_to(source), path.read_bytes()
        if arguments.students and path.name == TEACHERS_PAGE:
            continue
        if arguments.students and path.suffix == ".ipynb":
            content = _for_students(content)
        if target.exists() and target.read_bytes() == content:
            continue
        if target.exists() and not arguments.force:
            kept.append(target)
            continue
        with replacing(target) as scratch:
            scratch.write_bytes(content)
        written.append(target)
    lines = [f"Kept {path}, which differs; --force replaces it." for path in kept]
    go_there = command_line(["cd", str(folder)])
    lines += [f"Wrote {counted(len(written), 'file')}. To start: {go_there}, then jupyter lab notebooks"]
    answer(arguments, {"written": written, "kept": kept}, "\n".join(lines))


def _for_students(notebook: bytes) -> bytes:
    """Without outputs, the solutions that are folded away, and the cells that point to the teacher's page."""
    book = json.loads(notebook)
    for cell in book["cells"]:
        cell["source"] = re.sub(r"<details>.*?</details>", "", "".join(cell["source"]), flags=re.S).strip()
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    book["cells"] = [cell for cell in book["cells"] if cell["source"] and TEACHERS_PAGE not in cell["source"]]
    return json.dumps(book, indent=1, ensure_ascii=False).encode()
