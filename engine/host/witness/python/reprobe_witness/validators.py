"""Reports what a validator wants, when it is given the request's own data."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from . import events, hooks, reads

MAX_DEPTH = 5


def report(part: str, schema: dict[str, Any], path: Iterable[str] = ()) -> None:
    if events.SETTINGS.get("reads"):
        events.emit("schema", part=part, path=list(path), schema=schema)


def validating(value: Any, describe: Callable[[], dict[str, Any]]) -> None:
    place = reads.place_of(value)
    if place:
        report(place[0], describe(), place[1])


def object_of(fields: Iterable[tuple[str, dict[str, Any], bool]], closed: bool = False) -> dict[str, Any]:
    """The schema of an object, from each field's name, schema and whether it is required."""
    listed = list(fields)
    return {
        "type": "object",
        "properties": {name: schema for name, schema, _ in listed},
        "required": [name for name, _, required in listed if required],
        "x-order": [name for name, _, _ in listed],
        "additionalProperties": not closed,
    }


def rules_of(field: Any, validators: Iterable[Any]) -> list[list[Any]]:
    """Names a field's class and its validators for Reprobe, which knows each library's words."""
    rules: list[list[Any]] = [["class", *(base.__name__ for base in type(field).__mro__)]]
    for validator in validators:
        name, known = type(validator).__name__, getattr(validator, "__dict__", {})
        if "Regex" in name:
            rules.append([] if getattr(validator, "inverse_match", False) else ["regex", validator.regex.pattern])
        elif "min" in known or "max" in known:
            for side, exclusive in (("min", "gt"), ("max", "lt")):
                if known.get(side) != -1:  # WTForms' word for no limit
                    rules.append([side if known.get(side + "_inclusive", True) else exclusive, known.get(side)])
            rules.append(["length", known.get("equal")])
        else:
            keys = ("limit_value", "min_length", "choices", "values", "fieldname", "upload_set", "allowed_extensions")
            rules.append([name, *(known[key] for key in keys if key in known)])
    return rules


def _adopt_pydantic(module: Any) -> None:
    def check(model: Any, data: Any) -> None:
        if not any(base.__name__ == "BaseSettings" for base in model.__mro__):
            validating(data, lambda: pydantic_schema(model))

    # A field may be called anything, self included.
    hooks.observe(module.BaseModel, "__init__", lambda *args, **data: check(type(args[0]), data), escapes=False)
    hooks.observe(module.BaseModel, "model_validate", lambda model, data, **_: check(model, data), escapes=False)
    hooks.observe(module.BaseModel, "model_validate_json", _validating_text, escapes=False)


def _validating_text(model: Any, text: Any, **_: Any) -> None:
    if reads.is_body_text(text):
        report("json", pydantic_schema(model))


def pydantic_schema(model: Any) -> dict[str, Any]:
    return in_order(model.model_json_schema() if hasattr(model, "model_json_schema") else model.schema())


def in_order(schema: dict[str, Any]) -> dict[str, Any]:
    """Notes the order of properties, which JSON does not keep."""
    ordered = {**schema, "x-order": list(schema.get("properties", ()))}
    for key in ("$defs", "definitions"):
        if key in schema:
            ordered[key] = {name: in_order(inner) for name, inner in schema[key].items()}
    return ordered


def _loading(schema: Any, data: Any, **options: Any) -> None:
    # webargs wraps a query or a form.
    data = data.data if type(data).__name__ == "MultiDictProxy" else data
    validating(data, lambda: _marshmallow_schema(schema, options.get("partial") or schema.partial, options.get("many") or schema.many))


def _marshmallow_schema(schema: Any, partial: Any, many: bool, depth: int = 0) -> dict[str, Any]:
    fields = schema.load_fields.items() if depth < MAX_DEPTH else ()
    described = object_of(
        ((field.data_key or name, _marshmallow_field(field, depth), field.required and partial is not True) for name, field in fields),
        closed=schema.unknown == "raise",
    )
    return {"items": described} if many else described


def _marshmallow_field(field: Any, depth: int) -> dict[str, Any]:
    if hasattr(field, "nested"):
        return _marshmallow_schema(field.schema, False, field.many or field.schema.many, depth + 1)
    described: dict[str, Any] = {"x-rules": rules_of(field, field.validators)}
    if hasattr(field, "inner"):
        described["items"] = _marshmallow_field(field.inner, depth + 1)
    if hasattr(field, "enum"):
        described["enum"] = [member.value if field.by_value else member.name for member in field.enum]
    return described


def _parsing(parser: Any, *_: Any, **__: Any) -> None:
    """Flask-RESTful's and RESTX's request parser."""
    request = events.serving.get()
    for argument in parser.args:
        location = argument.location if isinstance(argument.location, str) else argument.location[0]
        if not isinstance(argument.location, str) and request and not request.is_write:
            location = "args"
        part = {"args": "query", "values": "form"}.get(location, location)
        rules = [[getattr(argument.type, "__name__", type(argument.type).__name__)], ["enum", list(argument.choices or ())]]
        schema: dict[str, Any] = {"x-rules": rules}
        report(part, object_of([(argument.name, {"items": schema} if argument.action == "append" else schema, argument.required)]))


def _dispatching(resource: Any, *_: Any, **__: Any) -> None:
    """The models that a method of RESTX expects."""
    method = getattr(resource, sys.modules["flask"].request.method.lower(), None)
    for expected in getattr(method, "__apidoc__", {}).get("expect", ()):
        if hasattr(expected, "__schema__") and not hasattr(expected, "args"):
            definitions = {name: model.__schema__ for name, model in resource.api.models.items()}
            report("json", in_order({**expected.__schema__, "definitions": definitions}))


MODULES: dict[str, Callable[[Any], None]] = {
    "pydantic.main": _adopt_pydantic,
    "marshmallow.schema": lambda module: hooks.observe(module.Schema, "_do_load", _loading, escapes=False),
    "flask_restx.reqparse": lambda module: hooks.observe(module.RequestParser, "parse_args", _parsing, escapes=False),
    "flask_restful.reqparse": lambda module: hooks.observe(module.RequestParser, "parse_args", _parsing, escapes=False),
    "flask_restx.resource": lambda module: hooks.observe(module.Resource, "dispatch_request", _dispatching, escapes=False),
}
