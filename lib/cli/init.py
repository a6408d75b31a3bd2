"""`untrained init`"""

from argparse import Namespace
from pathlib import Path

from lib.checks import counted
from lib.cli import command_line
from lib.cli.common import answer
from lib.files import replacing, shipped_study

PARTS = (
    "notebooks/[0-9]*.ipynb",
    "docs/*.*",
    "data/README.md",
    "data/examples/*.*",
    "data/results/*.jsonl",
    "data/checkpoints/*/*.*",
)


def main(arguments: Namespace) -> None:
    source, folder, written, kept = shipped_study(), arguments.folder, list[Path](), list[Path]()
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Name a folder.")
    for path in sorted(path for part in PARTS for path in source.glob(part)):
        target, content = folder / path.relative_to(source), path.read_bytes()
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
