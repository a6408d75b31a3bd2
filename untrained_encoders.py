"""Starts the `untrained` command. It lies outside `lib`, because a user's own package of that name may hide ours."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path


def prefer_our_lib() -> None:
    """Call before `import lib`. Worker processes follow, because they are given this process's `sys.path`."""
    home = Path(__file__).resolve().parent
    found = PathFinder.find_spec("lib")
    if not (found and found.origin and Path(found.origin).resolve() == home / "lib" / "__init__.py"):
        sys.path.insert(0, str(home))


def main() -> int:
    prefer_our_lib()
    from lib import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
