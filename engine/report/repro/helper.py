"""What a shell cannot do for the script: JSON, escaping, cookies and forms. It works in the script's temporary folder."""

from __future__ import annotations

import json
import re
import sys
import time
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

TOKEN_NAME = re.compile(r"csrf|xsrf|^_token$|authenticity|^nonce$|^__RequestVerificationToken$", re.IGNORECASE)
TOKEN_COOKIES = {"csrftoken": "X-CSRFToken", "XSRF-TOKEN": "X-XSRF-TOKEN", "csrf_access_token": "X-CSRF-TOKEN"}


def read(name: str) -> str:
    return Path(name).read_bytes().decode(errors="replace") if Path(name).exists() else ""


def read_map(name: str) -> dict[str, str]:
    return dict(json.loads(read(name) or "{}"))


def answered(name: str) -> list[str]:
    lines = (line.partition(":") for line in read("head").splitlines())
    return [text.strip() for key, _, text in lines if key.lower() == name.lower()]


def answer_as_json() -> Any:
    try:
        return json.loads(read("answer"))
    except ValueError:
        return None


def select(found: Any, keys: list[str]) -> list[Any]:
    if not keys:
        return [found]
    key, children = keys[0], []
    if isinstance(found, dict):
        children = [found[name] for name in sorted(found) if key in ("*", name)]
    elif isinstance(found, list):
        children = [item for i, item in enumerate(found) if key in ("*", str(i), str(i - len(found)))]
    return [leaf for child in children for leaf in select(child, keys[1:])]


def given() -> str:
    return json.dumps(read("given"))


def value(name: str, encoding: str) -> str:
    written = read(f"value.{name}")
    text: str = json.loads(written) if written.startswith('"') else written
    if encoding in ("path", "query"):
        return quote(text, safe="")
    return {"string": json.dumps(text)[1:-1], "link": re.sub(r"^\w+://[^/]*", "", text)}.get(encoding, text)


def pick(kind: str, where: str) -> str:
    found: list[Any]
    if kind == "json":
        found = select(answer_as_json(), json.loads(where))
    elif kind == "header":
        found = answered(where)
    else:
        found = [match[1] for match in re.finditer(where, "".join(answered("location")[:1]) if kind == "location" else read("answer"))]
    picked = found[-1 if kind == "last" else 0] if found else None
    return "" if picked is None else json.dumps(picked, separators=(",", ":"))


def jar_of(actor: str) -> str:
    return "cookies." + quote(actor, safe="")


def cookies(actor: str) -> str:
    """Heed no domain, path or Secure flag: the app runs under another name than it was written for."""
    from email.utils import mktime_tz, parsedate_tz  # It is slow to load, and seldom needed.

    jar = read_map(jar_of(actor))
    for line in answered("set-cookie"):
        name, _, text = line.partition(";")[0].partition("=")
        jar[name] = text
        expiry = re.search(r"(?i);\s*expires=([^;]*)", line)
        end = parsedate_tz(expiry[1]) if expiry else None
        if re.search(r"(?i);\s*max-age=(0|-\d+)\b", line) or (end is not None and mktime_tz(end) < time.time()):
            del jar[name]
    Path(jar_of(actor)).write_text(json.dumps(jar))
    return ""


def headers(actor: str, method: str) -> str:
    jar, words = read_map(jar_of(actor)), read("headers").split("\0")
    pairs = [("User-Agent", "reprobe")]
    if method not in ("GET", "HEAD", "OPTIONS"):
        pairs += [(name, unquote(jar[cookie])) for cookie, name in TOKEN_COOKIES.items() if jar.get(cookie)]
    pairs += [(words[i], words[i + 1]) for i in range(0, len(words) - 1, 2)]
    sent = {name.lower(): (name, text) for name, text in pairs}
    kept = [*sent.get("cookie", ())[1:], *(f"{name}={text}" for name, text in jar.items())]
    if kept:
        sent["cookie"] = ("Cookie", "; ".join(kept))
    return "\n".join(["Expect:", *(re.sub(r"[\r\n]", " ", f"{name}: {text}" if text else f"{name};") for name, text in sent.values())])


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.hidden: dict[str, str] = {}
        self.token = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = {key: text or "" for key, text in attrs}
        name = found.get("name", "")
        if tag == "input" and name and found.get("type", "").lower() == "hidden":
            self.hidden[name] = found.get("value", "")
        elif tag == "meta" and TOKEN_NAME.search(name) and "param" not in name:
            self.token = found.get("content", "")


def page(logging_in: str) -> str:
    """A login cannot know a form's other hidden fields, so it takes them all."""
    document = answer_as_json()
    if isinstance(document, dict):
        return next((str(document[key]) for key in sorted(document) if TOKEN_NAME.search(key) or key == "token"), "")
    parsed = Page()
    parsed.feed(read("answer"))
    Path("hidden").write_text(json.dumps({name: text for name, text in parsed.hidden.items() if logging_in or TOKEN_NAME.search(name)}))
    in_script = re.search(r"""[cx]srf\w*["']?\s*[:=]\s*["']([\w.+/=-]{16,})["']""", read("answer"), re.IGNORECASE)
    return parsed.token or (in_script.group(1) if in_script else "")


def hidden(encoding: str, *own: str) -> str:
    fields = {name: text for name, text in read_map("hidden").items() if name not in own}
    if encoding == "form":
        return urlencode(fields) + ("&" if fields and own else "")
    part = '--reprobe-form-boundary\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    return "".join(part.format(name, text) for name, text in fields.items())


sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]).encode())
