"""Checks that each folder includes only those that it may. Usage: check_layers.py FILE..."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DPDK = "DPDK"
SHARED = {"base", "config", "plant"}
CORE = {"jit", "schemas", "matcher", "wire"}
ALLOWED: dict[str, set[str]] = {
    "base": set(),
    "config": {"base"},
    "plant": SHARED,
    "jit": SHARED,
    "schemas": SHARED | {"jit"},
    "matcher": SHARED | {"jit", "schemas"},
    "wire": SHARED,
    "journal": SHARED | CORE,
    "nic": SHARED | {DPDK},
    "dataplane": SHARED | CORE | {"journal", "nic", DPDK},
    "client": SHARED | {"schemas", "matcher", "wire"},
    "ctl": SHARED | CORE | {"journal", "client"},
    "feedgen": SHARED | {"wire", "ctl"},
    "loadgen": SHARED | {"schemas", "wire", "client", "nic", "ctl"},
    "examples": SHARED | {"client"},
}
UNRESTRICTED = {"bench", "tests"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def owner_of(header: str, quoted: bool) -> str | None:
    """The folder that a header belongs to, or None for a library that anyone may use."""
    if Path(header).name.startswith("rte_"):
        return DPDK
    folder, slash, _ = header.partition("/")
    return folder if slash and (quoted or folder in ALLOWED) else None


def violations(path: Path) -> Iterator[str]:
    folder = path.parts[0]
    if folder in UNRESTRICTED:
        return
    if folder not in ALLOWED:
        yield f"{path}: {folder}/ is not listed in {Path(__file__).name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if include := INCLUDE.match(line):
            owner = owner_of(include[2], quoted=include[1] == '"')
            if owner and owner != folder and owner not in ALLOWED[folder]:
                yield f"{path}:{number}: {folder}/ may not include {owner} ({include[2]})"


if __name__ == "__main__":
    found = [violation for name in sys.argv[1:] for violation in violations(Path(name))]
    sys.exit("\n".join(found) or 0)
