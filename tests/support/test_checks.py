from types import SimpleNamespace

import pytest

from lib.support import checks

GB = 10**9
NO_LIMIT_V1 = 2**63 - 4096


@pytest.mark.parametrize(
    ("groups", "limits", "hub_limit", "expected"),
    [
        ("0::/", {}, "", 50),
        ("0::/", {"memory.max": 4 * GB}, "", 3),
        ("0::/users/ann", {"users/memory.max": 9 * GB, "users/ann/memory.max": 4 * GB}, "", 3),
        ("0::/users/ann", {"users/memory.max": 3 * GB, "users/ann/memory.max": "max"}, "", 2),
        ("0::/users/ann", {"users/bob/memory.max": 2 * GB}, "", 50),
        ("5:cpu:/a\n4:memory:/job/step\n0::/", {"memory/job/memory.limit_in_bytes": 5 * GB}, "", 4),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 6 * GB}, "", 5),
        ("4:memory:/", {"memory/memory.limit_in_bytes": NO_LIMIT_V1}, "", 50),
        ("0::/", {"memory.max": 4 * GB}, str(2 * GB), 1),
        (None, {}, str(8 * GB), 7),
    ],
)
def test_free_memory_is_within_the_tightest_limit(tmp_path, monkeypatch, groups, limits, hub_limit, expected):
    """The machine has 50 GB free, and this process uses 1."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=50 * GB))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=GB))
    monkeypatch.setenv("MEM_LIMIT", hub_limit)
    monkeypatch.setattr(checks, "CGROUPS", tmp_path)
    monkeypatch.setattr(checks, "OUR_CGROUPS", tmp_path / "cgroup")
    for name, content in (limits | ({"cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert checks.available_memory() == expected * GB
    with pytest.raises(MemoryError, match=f"The fit needs about 60.0 GB of memory, and {expected}.0 GB is free"):
        checks.check_memory(60 * GB, "The fit", "Use fewer units.")
