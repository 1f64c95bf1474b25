"""Removes the reasoning that a model writes before its answer."""

import re

from evaluation_server.support.patterns import pattern

_NAMES = "think|thinking|thought|thoughts|reasoning|reflection|scratchpad|seed:think"
# Every form has one of these, which are far quicker to look for.
_SIGNS = ("<", "K]", "k]", "◁", "...done")
_HINT = pattern(r"think|thought|reason|reflection|scratchpad|<\|channel\||<details", re.IGNORECASE)
# Each form is first rewritten as <think> and </think>, so that one rule serves them all.
_OPENING = pattern(
    rf"<(?:{_NAMES})(?: [^<>]{{0,200}})?>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis<\|message\|>|\AThinking\.\.\.\n(?=[\s\S]*\n\.\.\.done thinking\.)",
    re.IGNORECASE,
)
_CLOSING = pattern(
    rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|channel\|>final<\|message\|>|\n\.\.\.done thinking\.",
    re.IGNORECASE,
)
# Chat pages fold reasoning into <details>. Any other <details> is part of the answer.
_DETAILS = pattern(r"<details\b[^<>]{0,300}>(?:\s*<summary>.{0,200}?</summary>)?", re.DOTALL)
_ABOUT_REASONING = pattern("think|thought|reason|思考|推理", re.IGNORECASE)
_END_OF_TURN = pattern(r"<\|\w+\|>")
_BLOCK = pattern(r"<think>.*?(</think>|\Z)", re.DOTALL)


def without_reasoning(answer: str) -> str:
    """The answer without its reasoning blocks. Reasoning that was cut off leaves no answer."""
    if not any(map(answer.__contains__, _SIGNS)) or not _HINT.search(answer):
        return answer
    marked = _CLOSING.sub("</think>", _OPENING.sub("<think>", answer))
    marked = "".join(map(_mark_details, re.split("(?<=</details>)", marked)))
    rest = _BLOCK.sub(lambda block: " " if block[1] else block[0], marked).rpartition("</think>")[2]
    # An open tag at the start is reasoning that was cut off. Further on, it is only being mentioned.
    if rest.lstrip().startswith("<think>"):
        return ""
    return answer if rest == marked else _END_OF_TURN.sub("", rest)


def _mark_details(part: str) -> str:
    opening = _DETAILS.search(part)
    if not opening or not _ABOUT_REASONING.search(opening[0]):
        return part
    return f"{part[: opening.start()]}<think>{part[opening.end() :].replace('</details>', '</think>')}"
