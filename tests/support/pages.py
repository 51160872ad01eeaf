"""What a written page holds, read without a browser."""

import json
import re
import zlib
from base64 import b64decode
from pathlib import Path


def page_data(path):
    """All but its columns."""
    data = zlib.decompress(b64decode(re.search(r'id="data"[^>]*>([^<]*)', Path(path).read_text("utf-8"))[1]))
    return json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])


def stacks(data):
    found = []
    for site in data["sites"]:
        callers = found[site["caller"]] if site["caller"] >= 0 else ()
        found.append((f"{data['files'][site['file']]['path']}:{site['line']}", *callers))
    return found


def source_line(data, location):
    path, _, number = location.rpartition(":")
    (lines,) = (file["lines"] for file in data["files"] if file["path"] == path)
    return "".join(text for _, text in lines[int(number) - 1])
