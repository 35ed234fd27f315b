"""WTForms, Django's forms and the serializers of Django REST framework."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from . import events, hooks, reads
from .validators import MAX_DEPTH, object_of, report, rules_of


def _form_part() -> str:
    request = events.serving.get()
    return "form" if request and request.is_write else "query"


def _validating_wtform(form: Any, *_: Any, **__: Any) -> None:
    fields = []
    for field in form:
        # A form within a form is validated in its turn, under its fields' full names.
        if field.type in ("FormField", "FieldList", "SubmitField"):
            continue
        rules = rules_of(field, field.validators)
        choices = getattr(field, "choices", None)
        if isinstance(choices, (list, tuple)):
            rules.append(["choices", choices])
        schema: dict[str, Any] = {"x-rules": rules}
        is_token = field.type == "CSRFTokenField"
        if is_token:
            schema = {"type": "string", "format": "csrf-token"}
        elif field.type in ("DateTimeField", "DateTimeLocalField"):
            layout = field.format if isinstance(field.format, str) else field.format[0]
            schema = {"type": "string", "examples": [sys.modules["datetime"].datetime(2030, 1, 15, 10, 30).strftime(layout)]}
        must_choose = field.type in ("SelectField", "RadioField") and not field.flags.optional and field.default is None
        fields.append((field.name, schema, is_token or must_choose or bool(field.flags.required)))
    report(_form_part(), object_of(fields))


def _validating_django_form(form: Any) -> None:
    # Form(request.POST or None) is unbound when nothing was sent.
    if reads.place_of(form.data) if form.is_bound else _form_part() == "form":
        fields = ((form.add_prefix(name), _django_field(field, name, form), field.required) for name, field in form.fields.items())
        report(_form_part(), object_of(fields))


def _django_field(field: Any, name: str, owner: Any) -> dict[str, Any]:
    """Reads no queryset, since that would ask the database."""
    rules = rules_of(field, field.validators)
    schema: dict[str, Any] = {"x-rules": rules}
    queryset = getattr(field, "queryset", None)
    if queryset is not None:
        schema["x-refers"] = queryset.model.__name__
    elif any(base.__name__ == "ChoiceField" for base in type(field).__mro__):
        rules.append(["choices", list(field.choices)])
    if type(getattr(field, "widget", None)).__name__ == "PasswordInput":
        rules.append(["password"])
    model = getattr(getattr(owner, "_meta", None), "model", None)
    schema["x-unique"] = model is not None and any(column.name == name and column.unique for column in model._meta.fields)
    return {"items": schema} if "MultipleChoice" in type(field).__name__ else schema


def _validating_serializer(serializer: Any, *_: Any, **__: Any) -> None:
    place = reads.place_of(getattr(serializer, "initial_data", None))
    if place:
        # An empty body is parsed as a form, though JSON would do.
        report("query" if place[0] == "query" else "body", _serializer_field(serializer, serializer.partial, 0), place[1])


def _serializer_field(field: Any, partial: bool, depth: int) -> dict[str, Any]:
    if depth > MAX_DEPTH:
        return {}
    if hasattr(type(field), "fields"):
        writable = ((name, inner) for name, inner in field.fields.items() if not inner.read_only and type(inner).__name__ != "HiddenField")
        return object_of((name, _serializer_field(inner, partial, depth + 1), inner.required and not partial) for name, inner in writable)
    child = getattr(field, "child_relation", None) or getattr(field, "child", None)
    if child is not None and "Dict" not in type(field).__name__:
        return {"items": _serializer_field(child, partial, depth + 1)}
    return _django_field(field, "", None)


def _adopt_serializers(module: Any) -> None:
    for serializer in (module.BaseSerializer, module.ListSerializer):
        hooks.observe(serializer, "is_valid", _validating_serializer, escapes=False)


MODULES: dict[str, Callable[[Any], None]] = {
    "wtforms.form": lambda module: hooks.observe(module.BaseForm, "validate", _validating_wtform, escapes=False),
    "django.forms.forms": lambda module: hooks.observe(module.BaseForm, "is_valid", _validating_django_form, escapes=False),
    "rest_framework.serializers": _adopt_serializers,
}
