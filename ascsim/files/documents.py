"""TOML and JSON documents, as nested dictionaries."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.text import StrPath, fold, read_text

MAX_DEPTH = 16
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"
_SMART_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019\uff0c\uff1a\uff1d", "\"\"'',:=")
_STRING = r'"(?:[^"\\\n]|\\.)*"'
# Strings and comments. A string that is never closed runs to the end, so that none is scanned twice.
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?|#[^\n]*'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[A-Za-z0-9_-]++[ \t]*+){{{MAX_DEPTH}}}")


def read_document(path: StrPath) -> dict[str, Any]:
    """The table that a TOML or JSON file holds. The content decides which it is, then the suffix."""
    text = read_text(path)
    is_json = text.lstrip().startswith("{") or Path(path).suffix.lower() == ".json"
    try:
        document = parse_json(text) if is_json else parse_toml(text)
    except ScenarioError as error:
        raise ScenarioError(f"{path}: {error}") from None
    if not isinstance(document, dict):
        raise ScenarioError(f"{path}: must hold a table of keys, not {brief(document)}")
    return document


def parse_toml(text: str) -> Any:
    def tidy(text: str) -> str:  # Python's spelling of booleans
        return re.sub(r"(?im)(=\s*)(true|false)\b(?=\s*(?:[#,}]|$))", lambda m: m[1] + m[2].lower(), text)

    def loads(text: str) -> Any:
        _check_key_depth(text)
        return tomllib.loads(text)

    return _parse("TOML", loads, text, tidy(text.translate(_SMART_QUOTES)))


def _check_key_depth(text: str) -> None:
    """Before parsing, because tomllib's time and memory grow with the square of a dotted key's length."""
    bare = _TOML_TEXT.sub(lambda found: "" if found[0].startswith("#") else "s", text)
    if _DEEP_KEY.search(bare):
        raise ScenarioError(_TOO_DEEP)


def parse_json(text: str) -> Any:
    def tidy(text: str) -> str:  # comments and trailing commas, which editors accept
        text = re.sub(rf"({_STRING})|//[^\n]*|/\*.{{0,2000}}?\*/", lambda m: m[1] or "", text, flags=re.S)
        return re.sub(rf"({_STRING})|,(?=\s*[\]}}])", lambda m: m[1] or "", text)

    def loads(text: str) -> Any:
        return json.loads(text, object_pairs_hook=_without_repeats)

    try:
        return _parse("JSON", loads, text)
    except ScenarioError:
        return _parse("JSON", loads, text, tidy(text.translate(_SMART_QUOTES)))


def _parse(language: str, loads: Any, *spellings: str) -> Any:
    """The first spelling that parses. If none does, the error is that of the text as written."""
    errors = []
    for text in spellings:
        try:
            document = loads(text)
        except (RecursionError, ScenarioError):
            raise ScenarioError(_TOO_DEEP) from None
        except ValueError as error:
            errors.append(error)
        else:
            check_depth(document)
            return document
    raise ScenarioError(f"is not valid {language}: {errors[0]}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key '{key}' appears twice")
            seen.add(key)
    return table


def check_depth(value: object, depth: int = 0) -> None:
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ScenarioError(_TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, depth + 1)


def folded_keys(table: object, where: str) -> dict[str, Any]:
    """A table with its keys in their plain spelling. A null stands for a key left out."""
    if not isinstance(table, Mapping):
        raise ScenarioError(f"{where}: must be a table of keys, not {brief(table)}")
    folded: dict[str, Any] = {}
    for key, value in table.items():
        name = fold(str(key))
        if name in folded:
            raise ScenarioError(f"{where}: the key '{name}' appears twice, spelt differently. Keep one.")
        if value is not None:
            folded[name] = value
    return folded


def parse_value(text: str) -> Any:
    """A value typed on a command line: TOML if it parses, and otherwise a bare word."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except ScenarioError:
        return text.strip()
