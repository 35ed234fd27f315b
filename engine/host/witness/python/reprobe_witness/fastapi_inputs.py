"""What a FastAPI route and its dependencies declare that they take."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from . import validators

_PARTS = {"path_params": "params", "query_params": "query", "header_params": "headers"}
_described: dict[int, tuple[Any, list[tuple[str, dict[str, Any], list[str]]]]] = {}


def report(dependant: Any) -> None:
    if id(dependant) not in _described:
        _described[id(dependant)] = dependant, list(_describe(dependant))
    for part, schema, path in _described[id(dependant)][1]:
        validators.report(part, schema, path)


def _fields(dependant: Any, kind: str) -> Iterator[Any]:
    yield from getattr(dependant, kind)
    for inner in dependant.dependencies:
        yield from _fields(inner, kind)


def _describe(dependant: Any) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    for kind, part in _PARTS.items():
        for field in _fields(dependant, kind):
            yield from _place(part, field, named="properties" not in _schema_of(field))
    body = list(_fields(dependant, "body_params"))
    for field in body:
        kind = type(field.field_info).__name__
        several = len({other.name for other in body}) > 1
        is_form = kind in ("Form", "File")
        named = several or bool(getattr(field.field_info, "embed", False)) or is_form and "properties" not in _schema_of(field)
        yield from _place("form" if is_form else "json", field, named)


def _place(part: str, field: Any, named: bool) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    name = getattr(field, "validation_alias", None) or field.alias
    if named:
        info = field.field_info
        yield part, validators.object_of([(name, {}, info.is_required() if hasattr(info, "is_required") else bool(field.required))]), []
    yield part, _schema_of(field), [name] if named else []


def _schema_of(field: Any) -> dict[str, Any]:
    schema: dict[str, Any] = {}
    with contextlib.suppress(Exception):  # A type may have no JSON Schema.
        if hasattr(field, "_type_adapter"):
            schema = field._type_adapter.json_schema()
        else:
            whole = sys.modules["pydantic"].schema_of(field.outer_type_)
            schema = {**whole, **whole.get("definitions", {}).get(whole.get("$ref", "").rpartition("/")[2], {})}
    return validators.in_order(schema)
