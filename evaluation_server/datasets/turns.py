"""The columns that put a question into a conversation, or say that it has no answer."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.formats.table import is_blank
from evaluation_server.datasets.messages import are_messages, messages
from evaluation_server.datasets.problems import quote
from evaluation_server.datasets.records import Records
from evaluation_server.domain.dataset import Question, Turn

_FIELDS = {"answerable", "unanswerable", "conversation", "history"}
# MTRAG's labels. Of the last three, the reference shows whether it declines.
_ANSWERABILITY = {"answerable": True, "unanswerable": False} | dict.fromkeys(
    ("partial", "underspecified", "conversational")
)
_MTRAG = {"task_id", "conversation_id", "input", "targets"}


def settle_columns(records: Records) -> None:
    """Call it before any field is read. A question may come as the last of a list of messages."""
    fields = records.fields
    if set(records.table.columns) >= _MTRAG and not records.is_chosen("id"):
        fields["id"] = ["task_id"]
    if "history" not in fields and _holds_messages(records, "conversation"):
        fields["history"] = fields.pop("conversation")
    if "history" not in fields and _holds_messages(records, "question"):
        said = records.lists("question", _ending_in_a_question)
        records.put("question", (turns[-1].content if turns else "?" for turns in said))
        earlier = [turns[:-1] if any(one.role == "user" for one in turns[:-1]) else () for turns in said]
        if any(len(turns) > 1 and not kept for turns, kept in zip(said, earlier, strict=True)):
            cause = "a message before the user's first one is no earlier turn, and is not sent"
            records.warn(cause, "Give instructions as the parameter prompt")
        records.derive("history", ([[one.role, one.content] for one in turns] for turns in earlier))


def tag_columns(records: Records) -> list[str]:
    """Without a conversation a turn is only a label, and so is an answerability with more than two values."""
    labels = records.fields.pop("turn", []) if "conversation" not in records.fields else []
    has_more = False
    for cell in records.sample("answerable"):
        # It is reported, with its row, when the column is read.
        with suppress(cells.BadCell):
            has_more |= (
                isinstance(cell, list | str)
                and _ANSWERABILITY.get(cells.one_text(cell).lower(), True) is None
            )
    return labels + (records.fields["answerable"] if has_more else [])


def with_turns(records: Records, questions: Sequence[Question]) -> list[tuple[int, Question]]:
    """Each question with its row's index and these columns. A conversation's turns come in order."""
    if not _FIELDS & records.fields.keys():
        return list(enumerate(questions))
    rows = zip(
        questions,
        _answerable(records),
        records.values("conversation", cells.identifier, ""),
        records.lists("history", messages),
        strict=True,
    )
    read = [
        replace(one, answerable=answerable, conversation=conversation, history=_before(one.text, history))
        for one, answerable, conversation, history in rows
    ]
    numbers = records.values("turn", _number, None)
    if "conversation" not in records.fields:
        read, numbers = _linked(read), [len(one.history) for one in read]
    return [(at, read[at]) for at in _in_order(records, read, numbers)]


def _holds_messages(records: Records, field: str) -> bool:
    sample = records.sample(field)
    return bool(sample) and all(map(are_messages, sample))


def _ending_in_a_question(cell: object) -> tuple[Turn, ...]:
    turns = messages(cell)
    if not turns or turns[-1].role != "user":
        raise cells.BadCell("the last message is not the user's", "End the messages with the question to ask")
    return turns


def _before(question: str, history: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """Logs often end a history with the question itself."""
    return history[:-1] if history[-1:] == (Turn("user", question),) else history


def _answerable(records: Records) -> list[bool | None]:
    if "answerable" in records.fields:
        return records.values("answerable", _mark, None)
    return [None if mark is None else not mark for mark in records.values("unanswerable", _mark, None)]


def _mark(cell: object) -> bool | None:
    if not (label := cells.one_text(cell).lower()):
        return None
    if label in _ANSWERABILITY:
        return _ANSWERABILITY[label]
    try:
        return cells.flag(label) > 0
    except cells.BadCell:
        raise cells.BadCell(f"{quote(label)} is neither yes nor no", "Write yes, no, or nothing") from None


def _number(cell: object) -> int | None:
    try:
        return None if is_blank(cell) else cells.grade(cell)
    except cells.BadCell:
        raise cells.BadCell(f"the turn {quote(cell)} is not a whole number", "Number the turns") from None


def _linked(questions: list[Question]) -> list[Question]:
    """Rows whose histories go on from each other are one conversation, and so are not independent."""
    names: dict[tuple[str, ...], str] = {}
    asked = {one.asked for one in questions}
    for one in sorted((one for one in questions if one.history), key=lambda one: len(one.asked)):
        before = one.asked[:-1]
        if before in asked:
            names[one.asked] = names.setdefault(before, identity.conversation_id(before))
    first_turns: dict[tuple[str, ...], Question] = {}
    return [
        replace(one, conversation=names[one.asked])
        if one.asked in names and (one.history or first_turns.setdefault(one.asked, one) == one)
        else one
        for one in questions
    ]


def _in_order(records: Records, questions: Sequence[Question], numbers: Sequence[int | None]) -> list[int]:
    """The rows of a conversation keep their places among the others, and take them in the order of turns."""
    order, rows = list(range(len(questions))), defaultdict[str, list[int]](list)
    for at, question in enumerate(questions):
        if question.conversation:
            rows[question.conversation].append(at)
    for name, places in rows.items():
        if unnumbered := [at for at in places if numbers[at] is None]:
            if len(unnumbered) < len(places):
                records.report(unnumbered[0], f"other rows of {quote(name)} have a turn", "Give this one too")
            continue
        texts: dict[int | None, str] = {}
        for place, at in zip(places, sorted(places, key=lambda at: numbers[at] or 0), strict=True):
            order[place], one = at, questions[at]
            if not one.history and texts.setdefault(numbers[at], one.text) != one.text:
                cause = f"the conversation {quote(name)} has two questions as turn {numbers[at]}"
                records.report(at, cause, "Give each turn its own number")
    return order
