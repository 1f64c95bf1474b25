"""How particular tools spell passages and references in a cell."""

import re
from itertools import pairwise

from evaluation_server.datasets import cells

# A Markdown table: its header, its rule, and rows with as many cells. Its bars separate nothing.
_RULE = re.compile(r"^(?:\| *:?-+:? *)+\|", re.MULTILINE)
# DeepEval saves with a bar, and loads with a semicolon by default. Prose has spaces around either.
_JOINT = re.compile(r"(?<! )\||\|(?! )|(?<=[.!?。！？]);(?=\S)")
_ASSERTION = re.compile(r"(?P<kind>[a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::\s*(?P<value>.*))?", re.DOTALL)
_STATES_THE_ANSWER = (
    "equals",
    "contains",
    "icontains",
    "starts-with",
    "similar",
    "factuality",
    "levenshtein",
    "rouge-n",
    "bleu",
)
_OTHER_CHECK = re.compile(
    r"(not|is|contains|icontains|llm|model|context|g|answer|perplexity|select|agent|trace)-.+|python|javascript|ruby"
    r"|fn|eval|grade|regex|file|webhook|latency|cost|perplexity|classifier|moderation|guardrails"
)


def split_joined(text: str) -> list[str]:
    """The passages that DeepEval has joined into one cell."""
    cuts, done = [-1], 0
    while rule := _RULE.search(text, done):
        row = rf"\|(?:[^|\n]*+\|){{{rule[0].count('|') - 1}}}"
        above = max(rule.start() - 1, done)
        header = re.compile(rf"{row} *$").search(text, max(text.rfind("\n", done, above) + 1, done), above)
        body = re.compile(rf"(?: *\n{row})*+").match(text, rule.end())
        cuts += [joint.start() for joint in _JOINT.finditer(text, done, (header or rule).start())]
        done = (body or rule).end()
    cuts += [*(joint.start() for joint in _JOINT.finditer(text, done)), len(text)]
    return [text[start + 1 : end] for start, end in pairwise(cuts)]


def expected_by_promptfoo(cell: object) -> list[str] | None:
    """The answers that an assertion states, or None if it is another kind of check."""
    spelled = cells.text(cell)
    parts = _ASSERTION.match(spelled)
    kind, value = (parts["kind"], parts["value"]) if parts else ("", None)
    if value and kind in _STATES_THE_ANSWER and not value.startswith("file://"):
        return [value]
    if value and kind in ("contains-any", "icontains-any"):
        return [one for one in map(str.strip, value.split(",")) if one]
    is_check = (_OTHER_CHECK.fullmatch(kind) or kind in _STATES_THE_ANSWER) and (
        value is not None or (spelled == kind and "-" in kind)
    )
    return None if is_check else cells.texts(cell)
