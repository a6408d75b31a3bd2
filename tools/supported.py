"""Say, before pip fails, if the torch of requirements.txt has no build for this machine. Runs on an old Python too."""

import platform
import sys
import sysconfig

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
BUILDS = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("amd64",)}


def obstacle(python: str, system: str, processor: str, version: str) -> str:
    """Empty if there is none. `version` is that of macOS, or on Linux that of glibc."""
    numbers = [int(number) for number in version.split(".")[:2] if number.isdigit()]
    if python not in PYTHONS:
        return f"This is Python {python}. Use {PYTHONS[0]} to {PYTHONS[-1]}, as in: make PYTHON=python3.13."
    if system == "Darwin" and processor == "x86_64":
        return "torch has no build for Intel Macs. On Apple silicon, use a Python that is built for arm64."
    if processor not in BUILDS.get(system, ()):
        return f"torch has no build for {system} on {processor}."
    if system == "Darwin" and numbers < [14]:
        return f"The pinned torch needs macOS 14 or later, and this is {version}."
    if system == "Linux" and numbers < [2, 28]:
        return f"The pinned torch needs glibc 2.28 or later, and this Linux has {version or 'none'}."
    return ""


if __name__ == "__main__":
    system = platform.system()
    # On Windows, `machine` describes the computer even under a 32-bit or emulated Python.
    processor = sysconfig.get_platform().rpartition("-")[2] if system == "Windows" else platform.machine()
    version = platform.mac_ver()[0] if system == "Darwin" else platform.libc_ver()[1]
    problem = obstacle(".".join(platform.python_version_tuple()[:2]), system, processor, version)
    if problem:
        sys.exit(f"{problem} See docs/installing.md.")
