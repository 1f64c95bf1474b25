"""Every metric, and the one spelling of its name."""

import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.metrics import bleu, exact, retrieval, rouge
from evaluation_server.metrics.options import FLAG, GRADE, WEIGHTS, Option, choice


class Number(NamedTuple):
    """The number that may end a name, and the argument that it becomes."""

    argument: str
    highest: int
    required: bool = False


class Entry(NamedTuple):
    """`function` takes a Ranking or a Comparison, then the options; None if it is computed elsewhere."""

    group: Literal["retrieval", "generation"]
    function: Callable[..., float] | None
    options: Mapping[str, Option] = {}
    number: Number | None = None


class Metric(NamedTuple):
    name: str
    entry: Entry
    arguments: Mapping[str, Any]


_DEPTH = Number("depth", 1_000_000)
_BINARY = {"min_grade": GRADE}
_WORDS = {"punctuation": choice("drop", "keep"), "tokenizer": choice("default", "whitespace")}
_BLEU = _WORDS | {
    "punctuation": choice("keep", "drop"),
    "smoothing": choice(*bleu.SMOOTHINGS),
    "weights": WEIGHTS,
}
_ROUGE = _WORDS | {"stat": choice(*rouge.STATS)}

CATALOG = {
    "precision": Entry("retrieval", retrieval.precision, _BINARY, _DEPTH),
    "recall": Entry("retrieval", retrieval.recall, _BINARY, _DEPTH),
    "ndcg": Entry("retrieval", retrieval.ndcg, {}, _DEPTH),
    "mrr": Entry("retrieval", retrieval.reciprocal_rank, _BINARY, _DEPTH),
    "map": Entry("retrieval", retrieval.average_precision, _BINARY, _DEPTH),
    "hit": Entry("retrieval", retrieval.hit, _BINARY, _DEPTH),
    "bleu": Entry("generation", bleu.bleu, _BLEU, Number("order", 4)),
    "rouge": Entry("generation", rouge.rouge_n, _ROUGE | {"exclusive": FLAG}, Number("order", 5, True)),
    "rougel": Entry("generation", rouge.rouge_l, _ROUGE),
    "rougelsum": Entry("generation", rouge.rouge_lsum, _ROUGE | {"exclusive": FLAG}),
    "exact_match": Entry("generation", exact.exact_match, _WORDS),
    "contains": Entry("generation", exact.contains, _WORDS),
    "correctness": Entry("generation", None),
    "faithfulness": Entry("generation", None),
    "answer_relevance": Entry("generation", None),
    "context_relevance": Entry("retrieval", None),
    "semantic_similarity": Entry("generation", None),
}

_RANKING_SET = ("precision", "recall", "ndcg3", "ndcg10", "mrr", "map")
SETS = {
    "default": (
        *_RANKING_SET,
        "bleu1",
        "bleu2",
        "bleu4",
        "rouge1",
        "rouge2",
        "rougel",
        "exact_match",
        "contains",
    ),
    "weknora": (
        *_RANKING_SET,
        *(f"bleu{order}(smoothing=add_one_all)" for order in (1, 2, 4)),
        *(f"rouge{kind}(exclusive=true,punctuation=keep)" for kind in ("1", "2", "lsum")),
    ),
}

_NAME = re.compile(r"(?P<stem>[a-z][a-z_ @-]*+)(?P<number>[0-9]{1,9})? *(?:\((?P<options>.*)\))?")
_ADDED_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SEPARATORS = re.compile(r"[-_ @]")
_LONGEST_NAME = 200


def resolve(names: Sequence[str], others: Callable[[], Collection[str]] = tuple) -> tuple[str, ...]:
    """Canonical names in the order given, with sets expanded. No names at all means the default set.

    `others` gives the metrics that users have added. It is called only for a name that is not ours.
    """
    expanded = [member for name in names or ["default"] for member in SETS.get(name.strip().lower(), [name])]
    return tuple(
        dict.fromkeys(parse(name).name if _find(name) else _other(name, others()) for name in expanded)
    )


def is_free(name: str) -> bool:
    """Whether a rubric or a plugin may have this name."""
    return bool(_ADDED_NAME.fullmatch(name)) and name not in SETS and not _find(name)


def _other(name: str, others: Collection[str]) -> str:
    if (spelled := _SEPARATORS.sub("_", name.strip().lower())) not in others:
        raise _unknown(name, others)
    return spelled


def _find(name: str) -> tuple[str, int | None, str] | None:
    """The stem, number and options of a name in the catalog."""
    parts = _NAME.fullmatch(name.strip().lower()) if len(name) <= _LONGEST_NAME else None
    stems = {stem.replace("_", ""): stem for stem in CATALOG}
    stem = stems.get(_SEPARATORS.sub("", parts["stem"])) if parts else None
    if parts is None or stem is None:
        return None
    number = int(parts["number"]) if parts["number"] else None
    return (stem, number, parts["options"] or "") if _takes(CATALOG[stem], number) else None


@functools.lru_cache(maxsize=256)
def parse(name: str) -> Metric:
    if not (found := _find(name)):
        raise _unknown(name, ())
    stem, number, options = found
    entry = CATALOG[stem]
    given = _options(name, entry, options)
    if stem == "bleu":
        number = _bleu_order(name, number, given)
    shown = ",".join(f"{key}={entry.options[key].show(value)}" for key, value in sorted(given.items()))
    arguments = {key: option.default for key, option in entry.options.items()} | given
    if entry.number:
        arguments[entry.number.argument] = number
    return Metric(f"{stem}{number or ''}" + (f"({shown})" if shown else ""), entry, arguments)


def _takes(entry: Entry, number: int | None) -> bool:
    if number is None:
        return not (entry.number and entry.number.required)
    return entry.number is not None and 1 <= number <= entry.number.highest


def _options(name: str, entry: Entry, text: str) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values: dict[str, Any] = {}
    # A comma before a digit is inside a list of weights.
    for item in filter(str.strip, re.split(r",(?!\s*[\d.])", text)):
        key, _, value = (part.strip(" '\"") for part in item.partition("="))
        if key not in entry.options:
            known = ", ".join(sorted(entry.options)) or "none"
            raise _invalid(name, f"there is no option {key!r}. Known options: {known}")
        if key in values:
            raise _invalid(name, f"{key} is given twice. Give it once")
        try:
            values[key] = entry.options[key].parse(value)
        except ValueError:
            raise _invalid(name, f"{key} must be {entry.options[key].expected}") from None
    given = {key: value for key, value in values.items() if value != entry.options[key].default}
    if given.get("tokenizer") == "whitespace" and "punctuation" in given:
        raise _invalid(name, "tokenizer=whitespace takes every token as it is. Leave out punctuation")
    return given


def _bleu_order(name: str, order: int | None, given: dict[str, Any]) -> int:
    weights = given.get("weights")
    if not weights:
        return order or 4
    if order is not None and order < len(weights):
        raise _invalid(name, f"{len(weights)} weights are too many. Use bleu{len(weights)}")
    if len(set(weights)) == 1:
        del given["weights"]
    return len(weights)


def _invalid(name: str, problem: str) -> InvalidInput:
    return InvalidInput(f"In the metric {name!r}, {problem}.", Reason.UNKNOWN_METRIC)


def _unknown(name: str, others: Collection[str]) -> InvalidInput:
    known = ", ".join([*(_describe(stem, entry.number) for stem, entry in CATALOG.items()), *sorted(others)])
    return InvalidInput(
        f"Unknown metric {name[:_LONGEST_NAME]!r}. Known metrics: {known}. K is a depth, as in ndcg10. "
        f"Sets: {', '.join(SETS)}.",
        Reason.UNKNOWN_METRIC,
    )


def _describe(stem: str, number: Number | None) -> str:
    if number is None:
        return stem
    return f"{stem}, {stem}K" if number is _DEPTH else f"{stem}1 to {stem}{number.highest}"
