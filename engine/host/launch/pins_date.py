"""Prints the day after the newest pin of a requirements file was released."""

import datetime
import json
import os
import re
import ssl
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor


def index_url(requirements: str) -> str:
    named = re.search(r"^(?:-i|--index-url)[\s=]+(\S+)", requirements, re.MULTILINE)
    if named:
        return named[1]
    settings = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True, check=False).stdout
    for section in (":env:", "install", "global"):
        named = re.search(rf"^{section}\.index-url='(.+)'", settings, re.MULTILINE)
        if named:
            return named[1]
    return "https://pypi.org/simple"


def released(index: str, name: str, version: str) -> str:
    """Gives the day of the version's first file, since wheels may be added years later."""
    request = urllib.request.Request(
        f"{index.rstrip('/')}/{re.sub(r'[-_.]+', '-', name).lower()}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    try:
        with urllib.request.urlopen(request, timeout=60, context=ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))) as answer:
            files = json.load(answer)["files"]
    except (OSError, ValueError):
        return ""
    of_version = re.compile(rf"-{re.escape(version)}(\.0)*(-|\.tar|\.zip)")
    dates = [str(file["upload-time"])[:10] for file in files if file.get("upload-time") and of_version.search(file["filename"])]
    return min(dates, default="")


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        requirements = file.read()
    index = index_url(requirements)
    pins = re.findall(r"^([\w.-]+)(?:\[.*\])?\s*==\s*([\w.]*\w)", requirements, re.MULTILINE)
    with ThreadPoolExecutor(8) as pool:
        newest = max(pool.map(lambda pin: released(index, *pin), pins), default="")
    if not newest:
        sys.exit("Error: the package index does not say when the pinned versions were released")
    sys.stdout.write(str(datetime.date.fromisoformat(newest) + datetime.timedelta(days=1)))


main()
