"""Reads a list or an object back from the text that JSON, Python, NumPy or pandas print for it."""

import ast
import re
import warnings
from typing import Any

import msgspec

_TOKEN = re.compile(
    r"""[\s,，]*+(?:
      (?P<string>u?'(?:[^'\\]++|\\.)*+'|u?"(?:[^"\\]++|\\.)*+")
    | (?P<curly>“(?:[^”]++|”(?!\s*[,，:\]})]))*+”|‘(?:[^’]++|’(?!\s*[,，:\]})]))*+’)
    | (?P<number>-?(?:0|[1-9]\d{0,99})(?:\.\d*)?(?:[eE][-+]?\d+)?)(?=[\s,，:\]})]|$)
    | (?P<keyword>\w+)=
    | (?P<call>[A-Za-z_][\w.]*)\(
    | (?P<name>[A-Za-z_][\w.]*|<NA>)
    | (?P<opaque><[^<>]*>)
    | (?P<mark>[\[\]{}():])
    )""",
    re.DOTALL | re.VERBOSE,
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_CONSTANTS = {"true": True, "false": False} | dict.fromkeys(("none", "null", "nan", "np.nan", "<na>", "nat"))
STARTS = ("[", "{", "('", '("', "array(", "np.array(", "Index([", "tensor([", "Document(")
# Nothing but a printed value begins like this, so one that cannot be read is broken.
_CLEARLY_PRINTED = re.compile(
    r"""(?:array\()?[\[{][\s\[{(]*+(?:["']|(?:array|np\.\w+|[A-Z]\w+)\((?:\w+=|["'\[]))|\[[\d\s,]+\.\.\."""
)


class Malformed(ValueError):
    """The text is a printed list or object that is cut short or broken."""


def read(spelled: str) -> Any:
    """The list or dict that the text spells, or None if it is plain text."""
    if not spelled.startswith(STARTS):
        return None
    try:
        # With no other quote or escape, Python's spelling differs from JSON's in the quotes alone.
        plain = '"' not in spelled and "\\" not in spelled
        return msgspec.json.decode(spelled.replace("'", '"') if plain else spelled)
    except (msgspec.DecodeError, RecursionError):
        pass
    parser = _Parser(spelled)
    try:
        value = parser.value(parser.token())
    except (ValueError, SyntaxError, TypeError, RecursionError):
        if _CLEARLY_PRINTED.match(spelled):
            raise Malformed from None
        return None
    if not isinstance(value, list | dict):
        return None
    is_single = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
    if parser.position == len(spelled):
        return None if is_single and spelled[0] == "(" and not spelled.endswith(",)") else value
    # A sentence may start with one text in brackets, but not with several.
    if isinstance(value, list) and not is_single and _CLEARLY_PRINTED.match(spelled):
        raise Malformed
    return None


class _Parser:
    """Commas are optional, since NumPy prints none. Nothing is evaluated but string literals."""

    def __init__(self, spelled: str) -> None:
        self._spelled, self.position = spelled, 0

    def token(self) -> tuple[str, str]:
        if not (found := _TOKEN.match(self._spelled, self.position)) or not found.lastgroup:
            raise ValueError
        self.position = found.end()
        return found.lastgroup, found[found.lastgroup]

    def value(self, token: tuple[str, str]) -> Any:
        kind, word = token
        if kind == "string":
            return _string(word.removeprefix("u"))
        if kind == "curly":
            return word[1:-1]
        if kind == "number":
            return int(word) if word.lstrip("-").isdigit() else float(word)
        if kind == "name" and word.lower() in _CONSTANTS:
            return _CONSTANTS[word.lower()]
        if kind == "opaque":
            return {"object": word}
        if kind == "call":
            # array([1], dtype=int32) stands for its first argument, and Document(text="a") for its fields.
            items, named = self._contents(")")
            return items[0] if items else named
        if kind == "mark" and word in _CLOSERS:
            items, named = self._contents(_CLOSERS[word])
            if named and (items or word != "{"):
                raise ValueError
            return named or items
        raise ValueError

    def _contents(self, closer: str) -> tuple[list[Any], dict[Any, Any]]:
        items: list[Any] = []
        named: dict[Any, Any] = {}
        while (token := self.token()) != ("mark", closer):
            if token[0] == "keyword":
                following = self.token()
                named[token[1]] = None if token[1] == "dtype" else self.value(following)
            elif token == ("mark", ":") and items:
                named[items.pop()] = self.value(self.token())
            else:
                items.append(self.value(token))
        return items, named


def _string(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    with warnings.catch_warnings(action="ignore"):
        value: str = ast.literal_eval(literal.replace("\n", r"\n").replace("\r", r"\r"))
    # JSON spells a character beyond the first plane as two halves.
    return value.encode("utf-16", "surrogatepass").decode("utf-16")
