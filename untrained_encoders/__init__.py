"""The `untrained` command and the site's builder. A user's own package called `lib` cannot hide them."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path


def prefer_our_lib() -> None:
    """Call before `import lib`. Worker processes follow, because they are given this process's `sys.path`."""
    home = Path(__file__).resolve().parents[1]
    spec = PathFinder.find_spec("lib")
    if not (spec and spec.origin and Path(spec.origin).resolve() == home / "lib" / "__init__.py"):
        sys.path.insert(0, str(home))


def main() -> int:
    prefer_our_lib()
    from untrained_encoders import cli

    return cli.main()
