"""Users' programs, built against an installed copy of libpenstock."""
import functools
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rig import programs
from rig.waiting import PATIENCE, wait_until

SOURCES = programs.ROOT / "tests/system/clients"

_BUILD = programs.BIN.parent
_COMPILERS = {".c": ["cc", "-std=c99"], ".cpp": ["c++", "-std=c++17"]}
_WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def _output(*command: object, **environment: str) -> str:
    words = list(map(str, command))
    return subprocess.check_output(words, env={**os.environ, **environment}, text=True)


class Installation:
    """What `meson install` leaves under `root`."""

    def __init__(self, root: Path) -> None:
        _output("meson", "install", "-C", _BUILD, "--no-rebuild", "--destdir", root)
        self.root = root
        self.library = next(root.rglob("libpenstock.so"))
        self.bin = next(root.rglob("bin/penctl")).parent
        options = json.loads((_BUILD / "meson-info/intro-buildoptions.json").read_text())
        sanitizers = next(each["value"] for each in options if each["name"] == "b_sanitize")
        self._flags = _output(
            "pkg-config", "--cflags", "--libs", "penstock",
            PKG_CONFIG_LIBDIR=str(self.library.parent / "pkgconfig"),
            PKG_CONFIG_SYSROOT_DIR=str(root),
        ).split()
        self._flags.append(f"-Wl,-rpath,{self.library.parent}")
        if sanitizers != "none":
            self._flags.append(f"-fsanitize={sanitizers}")

    @functools.cache
    def build(self, source: Path, *flags: str) -> Path:
        program = self.root / source.name.replace(".", "_")
        _output(*_COMPILERS[source.suffix], *_WARNINGS, source, *flags, *self._flags, "-o", program)
        return program


def preloading(name: str, folder: Path) -> dict[str, str]:
    """Variables under which programs call one of `SOURCES` in place of the C library."""
    shim = folder / f"{name}.so"
    _output("cc", "-shared", "-fPIC", SOURCES / f"{name}.c", "-o", shim)
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": asan}


class Client:
    """A running program that takes lines and prints lines."""

    def __init__(self, command: Sequence[object], environment: dict[str, str], log: Path) -> None:
        self._log = log
        self._read = 0
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                list(map(str, command)), env=environment, bufsize=0,
                stdin=subprocess.PIPE, stdout=output, stderr=output,
            )

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        programs.assert_no_sanitizer_report(self._log.read_text())

    def finish(self) -> int:
        """Ends its input, and returns its exit code."""
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode

    def tell(self, line: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())

    def lines(self, count: int) -> list[str]:
        """The next that it prints."""
        def unread() -> bytes:
            return self._log.read_bytes()[self._read:]

        try:
            wait_until(lambda: unread().count(b"\n") >= count, f"{count} lines")
        except AssertionError as error:
            raise AssertionError(f"{error}; the last are {unread()[-500:]!r}") from None
        lines = unread().split(b"\n")[:count]
        self._read += sum(map(len, lines)) + count
        return [line.decode() for line in lines]

    def line(self) -> str:
        return self.lines(1)[0]

    def ask(self, line: object) -> str:
        self.tell(line)
        return self.line()
