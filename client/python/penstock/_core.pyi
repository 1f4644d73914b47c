import enum
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

VERSION: str

_Kind: TypeAlias = Literal[
    "gap", "new_session", "end_of_session", "stale", "live", "caught_up", "view"
]
_Notice: TypeAlias = tuple[_Kind, int, str, View | None, int]

class Kind(enum.Enum):
    BOOLEAN: int
    SIGNED: int
    UNSIGNED: int
    FLOAT: int
    ENUM: int
    TEXT: int
    STRING: int
    ARRAY: int
    SEQUENCE: int
    STRUCT: int

class Member:
    name: str
    type: int
    is_optional: bool
    is_in_branch: bool
    def __init__(self, name: str, type: int, offset: int, presence: int | None, /) -> None: ...

class Type:
    kind: Kind
    size: int
    decimals: int
    tick_ns: int
    zone: str
    element: int
    count: int
    name: str
    bases: list[str]
    members: list[Member]
    def __init__(self, kind: Kind, size: int, /) -> None: ...

class Format:
    def __init__(self, types: list[Type], is_big_endian: bool, /) -> None: ...
    def types(self) -> list[Type]: ...

class Appliance:
    def __init__(self, address: bytes, token: str, timeout: float, /) -> None: ...
    def channel_format(self, name: str, /) -> Format: ...
    def schema_format(self, name: str, /) -> Format: ...

class Publisher:
    def __init__(
        self, appliance: Appliance, channel: str, format: Format, is_durable: bool, /
    ) -> None: ...
    def publish_dict(self, fields: Mapping[str, object], /) -> None: ...
    def publish_rows(self, rows: memoryview, /) -> None: ...
    def flush(self) -> None: ...
    def close(self, waits: bool, /) -> None: ...

class RowWriter:
    def __init__(self, format: Format, size: int, texts: list[tuple[int, int, int]], /) -> None: ...

class View:
    number: int
    members: list[str]
    joined: list[str]
    left: list[str]
    failed: list[str]

class Settings:
    filter: str
    follow: str
    include_status: bool
    start: str
    snapshot: bool
    durable: str
    queue: str
    member: str
    def __init__(self, channel: str, format: Format, /) -> None: ...

class Subscriber:
    source: int
    tries: int
    def __init__(self, appliance: Appliance, all: list[Settings], is_causal: bool, /) -> None: ...
    def acknowledge(self) -> None: ...
    def take_dict(self, wait: float, /) -> tuple[dict[str, Any] | None, _Notice | None]: ...
    def take_rows(
        self, writer: RowWriter, rows: memoryview, wait: float, /
    ) -> tuple[int, _Notice | None]: ...
    def fileno(self) -> int: ...
    def close(self, waits: bool, /) -> None: ...
