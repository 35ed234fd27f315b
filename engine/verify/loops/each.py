def reprobe_loop(plan: "dict[str, list[str]]", site: int, items: object) -> object:
    """Stand for a list in a loop: leave out some of its records, and note what becomes of the others.

    The site is zero for a loop that is not to be noted.
    """
    import json
    import re
    from collections.abc import Iterable, Iterator, Mapping

    def note(event: str, record: "dict[str, str]") -> None:
        if site:
            with open(plan["log"][0], "a", encoding="utf-8") as log:
                log.write(json.dumps({"site": site, "event": event, **record}) + "\n")

    def data_of(value: object, depth: int) -> object:
        if value is None or isinstance(value, (str, int, float)):
            return value
        if depth == 0:
            return type(value).__name__
        if isinstance(value, Mapping):
            return {str(key): data_of(member, depth - 1) for key, member in value.items()}
        if isinstance(value, (list, tuple)) or type(value).__name__ == "Row":
            return [data_of(member, depth - 1) for member in value] if isinstance(value, Iterable) else None
        # A model's relations come and go as they are loaded, so only its own columns count.
        members = sorted(getattr(value, "__dict__", {}).items())
        own = {key: data_of(member, depth - 1) for key, member in members if key[0] != "_" and not hasattr(member, "__dict__")}
        return own or type(value).__name__

    def kind_of(value: object) -> str:
        kinds = {type(None): "null", str: "string", bool: "boolean", list: "list", dict: "object"}
        return ("empty " if value in ("", 0, []) and value is not False else "") + kinds.get(type(value), "number")

    def describe(item: object) -> "dict[str, str]":
        data = data_of(item, 3)
        if isinstance(data, list) and len(data) == 2 and isinstance(data[1], dict):
            data = data[1]  # A record beside its key or its number.
        members = dict(enumerate(data)) if isinstance(data, list) else data
        shape = {str(key): kind_of(member) for key, member in members.items()} if isinstance(members, dict) else kind_of(data)
        text = re.sub(r"[\da-f-]{24,}|\d{4}-\d\d-\d\d[T ][\d:.]+|\d{10,}(\.\d+)?", "*", json.dumps(data))
        return {"text": text[:2000], "shape": json.dumps(shape)}

    def each(iterator: "Iterator[object]") -> "Iterator[object]":
        for item in iterator:
            record = describe(item)
            if not any(mark in plan["skipped"] for mark in record.values()):
                note("enter", record)
                yield item
                note("leave", record)

    note("begin", {})
    return each(iter(items)) if isinstance(items, Iterable) and not isinstance(items, (str, bytes)) else items
