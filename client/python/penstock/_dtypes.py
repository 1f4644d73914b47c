"""NumPy dtypes as the layouts of events. Only this module needs NumPy.

A dtype says where fields lie and how wide they are. The schema's fields of the same names say what
they mean: decimal places, ticks, and which may be absent.
"""
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from penstock import _core
from penstock._core import Format, Kind, Member, Type
from penstock._errors import Error

Dtype = np.dtype[Any]

DEFAULT_STRING_SIZE = 64
MAX_BATCH_BYTES = 64 << 20

_MAX_DEPTH = 32
_MAX_ROW_SIZE = 16 << 20
_POINTER_SIZE = np.dtype(np.uintp).itemsize
_NAME = re.compile(r"\w{1,255}", re.ASCII)
_PRESENCE = "has_"
_KINDS = {
    "b": Kind.BOOLEAN, "i": Kind.SIGNED, "u": Kind.UNSIGNED, "f": Kind.FLOAT, "S": Kind.TEXT,
    "M": Kind.SIGNED, "m": Kind.SIGNED,
}
_LETTERS = {Kind.SIGNED: "i", Kind.ENUM: "i", Kind.UNSIGNED: "u", Kind.FLOAT: "f"}
_TICKS_NS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def default_dtype(schema: Format) -> Dtype:
    """Holds every field of the schema but its sequences."""
    types = schema.types()

    def dtype_of(type_: Type) -> Dtype | None:
        if type_.kind == Kind.STRUCT:
            return struct_of(type_)
        if type_.kind == Kind.ARRAY:
            element = dtype_of(types[type_.element])
            if element is None:
                return None
            return np.dtype((element.base, (type_.count, *element.shape)))
        if type_.kind in _LETTERS:
            return np.dtype(f"{_LETTERS[type_.kind]}{1 << (type_.size - 1).bit_length()}")
        if type_.kind == Kind.STRING:
            return np.dtype(f"S{type_.count or DEFAULT_STRING_SIZE}")
        if type_.kind == Kind.TEXT:
            return np.dtype(f"S{type_.size}")
        return np.dtype(bool) if type_.kind == Kind.BOOLEAN else None

    def struct_of(struct: Type) -> Dtype | None:
        fields: dict[str, Dtype] = {}
        for member in struct.members:
            dtype = dtype_of(types[member.type])
            if dtype is None:
                continue
            # Branches of a union may give one name several widths.
            fields[member.name] = max(fields.get(member.name, dtype), dtype, key=_width)
            if member.is_optional or (member.is_in_branch and struct is not types[-1]):
                fields.setdefault(_PRESENCE + member.name, np.dtype(bool))
        return np.dtype(list(fields.items()), align=True) if fields else None

    whole = struct_of(types[-1])
    if whole is None:
        raise Error(f"{types[-1].name} has only sequences, which an array cannot hold")
    return whole


def _refuse_nat(array: NDArray[Any], path: str = "") -> None:
    """It would arrive as a time."""
    if array.dtype.kind in "mM" and np.isnat(array).any():
        raise Error(f"field '{path}': it has NaT; fill it, or leave its rows out")
    for name in array.dtype.names or ():
        if array.dtype[name].base.kind in "mMV":
            _refuse_nat(array[name], f"{path}.{name}" if path else name)


def bytes_to_publish(array: NDArray[Any]) -> tuple[Dtype, memoryview]:
    """The rows as they go on the wire: the array's own memory, where that can be."""
    mask = np.asarray(array.mask if isinstance(array, np.ma.MaskedArray) else False)
    array = np.asarray(array)
    _check(array.dtype)
    for name in mask.dtype.names or ():
        if b"\x01" in mask[name].tobytes():
            raise Error(f"field '{name}': it has masked values; fill them, or leave their rows out")
    _refuse_nat(array)
    dtype = array.dtype if len(_byte_orders(array.dtype)) < 2 else array.dtype.newbyteorder("=")
    return dtype, np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data


def format_to_publish(dtype: Dtype, schema: Format) -> Format:
    return _Layout(dtype, schema, receives=False).format


def element_of(dtype: DTypeLike, schema: Format | None) -> tuple[Dtype, Format]:
    """For a distributed array, where a number is a struct with the one field `value`."""
    native = np.dtype(dtype).newbyteorder("=")
    if native.shape:
        raise Error(f"an element cannot be {native}; give the part more dimensions instead")
    struct = native if native.names else np.dtype([("value", native)])
    _check(struct)
    return native, _Layout(struct, schema, receives=False).format


def _outline(dtype: Dtype) -> object:
    """Its names and shapes at every depth, since NumPy casts structs by position."""
    return dtype.shape, [(name, _outline(dtype.base[name])) for name in dtype.base.names or ()]


def bytes_to_put(elements: ArrayLike, dtype: Dtype, shape: tuple[int, ...]) -> memoryview:
    if isinstance(elements, np.ma.MaskedArray):
        raise Error("the step is a masked array; fill it")
    array = np.asarray(elements)
    if array.shape != shape:
        raise Error(f"the part has the shape {shape}, and the step {array.shape}")
    is_alike = array.dtype == dtype or _outline(array.dtype) == _outline(dtype)
    if not is_alike or not np.can_cast(array.dtype, dtype):
        raise Error(f"the elements are {dtype}, which cannot hold the step's {array.dtype}")
    return np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data


class Batches:
    """Takes a subscriber's events as arrays of one dtype."""

    def __init__(self, dtype: DTypeLike, schema: Format, max_rows: int) -> None:
        self._dtype = default_dtype(schema) if dtype is None else np.dtype(dtype)
        _check(self._dtype)
        if max_rows < 1:
            raise Error(f"max_rows must be at least 1, not {max_rows}")
        self._native = self._dtype.newbyteorder("=")
        size = self._dtype.itemsize
        layout = _Layout(self._native, schema, receives=True)
        self.format = layout.format
        self._writer = _core.RowWriter(self.format, size, layout.texts)
        self._room = np.empty(min(max_rows, MAX_BATCH_BYTES // size) * size, np.uint8)

    def take(
        self, subscriber: _core.Subscriber, wait: float
    ) -> tuple[NDArray[Any] | None, "_core._Notice | None"]:
        count, notice = subscriber.take_rows(self._writer, self._room.data, wait)
        if count == 0:
            return None, notice
        rows = self._room[:count * self._dtype.itemsize].copy().view(self._native)
        return rows.astype(self._dtype, copy=False), notice


class _Layout:
    """Describes a dtype. To receive, the outermost struct also gets what a row has no room for:
    pointers to strings, and the presence of fields that have no flag. These follow the row.
    """

    def __init__(self, dtype: Dtype, schema: Format | None, receives: bool) -> None:
        self._schema = schema.types() if schema else [Type(Kind.STRUCT, 1)]
        self._receives = receives
        self._types: list[Type] = []
        self._size = dtype.itemsize
        self.texts: list[tuple[int, int, int]] = []
        self._add(dtype, self._schema[-1], ())
        self.format = Format(self._types, ">" in _byte_orders(dtype))

    def _add(self, dtype: Dtype, model: Type | None, path: tuple[str, ...]) -> int:
        if len(path) > _MAX_DEPTH:
            raise Error(f"field '{path[0]}': it nests more than {_MAX_DEPTH} deep")
        if dtype.shape:
            return self._list(self._array(dtype, model, path))
        if dtype.names is not None:
            return self._list(self._struct(dtype, model or Type(Kind.STRUCT, 1), path))
        return self._list(_scalar(dtype, model, path))

    def _list(self, type_: Type) -> int:
        self._types.append(type_)
        return len(self._types) - 1

    def _array(self, dtype: Dtype, model: Type | None, path: tuple[str, ...]) -> Type:
        array = Type(Kind.ARRAY, dtype.itemsize)
        array.count, *inner = dtype.shape
        element = self._schema[model.element] if model and model.kind == Kind.ARRAY else None
        array.element = self._add(np.dtype((dtype.base, tuple(inner))), element, path)
        return array

    def _struct(self, dtype: Dtype, model: Type, path: tuple[str, ...]) -> Type:
        known = {member.name: member for member in model.members}
        optional = {name for name, member in known.items() if self._may_be_absent(member)}
        fields = dict(_fields(dtype))
        flags = {
            name: fields.pop(_PRESENCE + name)[1]
            for name in optional & fields.keys()
            if _PRESENCE + name in fields.keys() - known.keys()
            and fields[_PRESENCE + name][0] == np.dtype(bool)
        }
        has_tail = self._receives and not path
        members: list[Member] = []
        for name, (field, offset) in fields.items():
            if not _NAME.fullmatch(name):
                raise Error(
                    f"field {'.'.join((*path, name))!r}: a name is 1 to 255 letters, digits and "
                    "underscores; rename the field, or leave it out"
                )
            meaning = self._schema[known[name].type] if name in known else None
            if has_tail and field.kind == "S":
                self.texts.append((len(members), offset, field.itemsize))
            if has_tail and field.kind == "S" and meaning and meaning.kind == Kind.STRING:
                type_id = self._list(Type(Kind.STRING, _POINTER_SIZE))
                offset = self._extend(_POINTER_SIZE)
            else:
                type_id = self._add(field, meaning, (*path, name))
            if has_tail and name in optional and name not in flags:
                flags[name] = self._extend(1)
            members.append(Member(name, type_id, offset, flags.get(name)))
        struct = Type(Kind.STRUCT, self._size if has_tail else dtype.itemsize)
        struct.name, struct.bases, struct.members = model.name, model.bases, members
        return struct

    def _may_be_absent(self, member: Member) -> bool:
        return member.is_optional or (self._receives and member.is_in_branch)

    def _extend(self, size: int) -> int:
        offset = self._size + -self._size % size
        self._size = offset + size
        return offset


def _scalar(dtype: Dtype, model: Type | None, path: tuple[str, ...]) -> Type:
    if dtype.kind not in _KINDS:
        advice = "; use bytes, such as S8" if dtype.kind in "UO" else ""
        raise Error(f"field '{'.'.join(path)}': an event cannot hold {dtype.name}{advice}")
    scalar = Type(_KINDS[dtype.kind], dtype.itemsize)
    if model and scalar.kind in (Kind.SIGNED, Kind.UNSIGNED):
        scalar.decimals, scalar.tick_ns, scalar.zone = model.decimals, model.tick_ns, model.zone
    if dtype.kind in "Mm":
        unit, count = np.datetime_data(dtype)
        if unit not in _TICKS_NS or count != 1:
            raise Error(f"field '{'.'.join(path)}': a time counts s, ms, us or ns, not {dtype}")
        scalar.tick_ns = _TICKS_NS[unit]
    return scalar


def _check(dtype: Dtype) -> None:
    if not dtype.names:
        raise Error(f"an array of events needs a dtype with named fields, not {dtype}")
    if dtype.hasobject:
        name = next(name for name, (field, _) in _fields(dtype) if field.hasobject)
        raise Error(f"field '{name}': an event cannot hold objects; use bytes, such as S8")
    if not 0 < dtype.itemsize <= _MAX_ROW_SIZE:
        raise Error(f"a row has 1 to {_MAX_ROW_SIZE} bytes, not {dtype.itemsize}")


def _fields(dtype: Dtype) -> Iterator[tuple[str, tuple[Dtype, int]]]:
    """Each name with its dtype and offset."""
    assert dtype.names is not None and dtype.fields is not None
    for name in dtype.names:
        yield name, (dtype.fields[name][0], dtype.fields[name][1])


def _byte_orders(dtype: Dtype) -> set[str]:
    if dtype.base.names is None:
        return {dtype.base.str[0]} - {"|"}
    return {order for _, (field, _) in _fields(dtype.base) for order in _byte_orders(field)}


def _width(dtype: Dtype) -> int:
    return dtype.itemsize
