"""Has a model write questions and answers, and checks each answer against its passages."""

from collections.abc import Sequence
from typing import NamedTuple

import regex
from msgspec import Struct

from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.folding import fold
from evaluation_server.matching.lookup import locate
from evaluation_server.metrics.judge import prompts
from evaluation_server.metrics.judge.asking import JudgeCalls
from evaluation_server.metrics.judge.prompt import TEXT, Data, Prompt, Schema, record
from evaluation_server.metrics.judge.replies import Unusable

NOTHING_TO_ASK = "the passage holds nothing to ask about"
UNANSWERABLE = "the passages do not answer the question"
UNSUPPORTED = "the passages do not support the answer"

_FLAG: Schema = {"type": "boolean"}
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")


class Written(NamedTuple):
    question: str
    answer: str
    # Why it is not to be used.
    flaw: str = ""
    # The words of the passage that the answer comes from.
    quote: str = ""


class _Answer(Struct):
    possible: bool
    answer: str = ""


class _Question(_Answer):
    question: str = ""
    quote: str = ""


def _check_answer(reply: _Answer, _: Data) -> None:
    if reply.possible and not reply.answer.strip():
        raise Unusable("its answer is empty")


def _check_question(reply: _Question, data: Data) -> None:
    _check_answer(reply, data)
    if reply.possible and not any(map(str.isalnum, reply.question)):
        raise Unusable("its question is empty")
    if reply.possible and not _share_script(reply.question, data["passage"]):
        raise Unusable("its question is not in the language of the passage")


def _share_script(question: str, passage: str) -> bool:
    """Only the plain cases count as wrong, since any language quotes names and code in Latin letters."""
    if _is_mostly_other_script(passage):
        return bool(_OTHER_LETTER.search(question))
    return bool(_OTHER_LETTER.search(passage)) or not _is_mostly_other_script(question)


def _is_mostly_other_script(text: str) -> bool:
    return len(_OTHER_LETTER.findall(text)) > len(_LATIN_WORD.findall(text))


_ANSWERING = Prompt(
    "Write the reference answer to the question, from the passages alone and in their language. Make it "
    "complete and as short as it can be, and do not mention the passages. If they do not answer the "
    "question, set possible to false and leave the answer empty.",
    '{"possible": true or false, "answer": "..."}',
    _Answer,
    lambda _: record(possible=_FLAG, answer=TEXT),
    _check_answer,
)

_QUESTIONING = Prompt(
    "Write one question that the passage answers, and its answer, both in the language of the passage. "
    "Ask as someone would who needs the fact and has never seen the passage: name the subject, use your own "
    'words, and never refer to "the passage" or "the text". Take the answer from the passage alone, complete '
    "and as short as it can be. As the quote, copy word for word the sentences of the passage that give the "
    "answer. If the passage states no fact, as with a table of contents, set possible to false and leave the "
    "rest empty.",
    '{"possible": true or false, "question": "...", "answer": "...", "quote": "..."}',
    _Question,
    lambda _: record(possible=_FLAG, question=TEXT, answer=TEXT, quote=TEXT),
    _check_question,
)

_VERIFYING = prompts.grading(
    "Decide whether the passages support the answer as an answer to the question. Use the passages alone, "
    "never your own knowledge.\n"
    "supported: it answers the question, and the passages state all of it or it follows directly from them.\n"
    "unsupported: it does not answer the question, or they contradict it or say nothing of some part of it.",
    prompts.SUPPORTED,
)


async def write_answer(calls: JudgeCalls, question: str, passages: Sequence[str]) -> Written:
    reply = await calls.ask(_ANSWERING, {"passages": passages, "question": question})
    if not reply.possible:
        return Written(question, "", UNANSWERABLE)
    return await _verified(calls, question, reply.answer.strip(), passages)


async def write_question(calls: JudgeCalls, passage: str) -> Written:
    reply = await calls.ask(_QUESTIONING, {"passage": passage})
    if not reply.possible:
        return Written("", "", NOTHING_TO_ASK)
    written = await _verified(calls, reply.question.strip(), reply.answer.strip(), [passage])
    return written._replace(quote=_as_written(reply.quote, passage))


def _as_written(quote: str, passage: str) -> str:
    """Models reword what they should copy. The closest text stands in then, or else the whole passage."""
    if not fold(quote):
        return passage
    place = locate([quote], lambda: [Passage("", passage)])[quote]
    return quote if place.passage_ids else place.closest.text if place.closest else passage


async def _verified(calls: JudgeCalls, question: str, answer: str, passages: Sequence[str]) -> Written:
    grade = await calls.ask(_VERIFYING, {"passages": passages, "question": question, "answer": answer})
    return Written(question, answer, "" if prompts.SUPPORTED[grade.verdict] else UNSUPPORTED)
