"""Gives each turn of a conversation its history, and tells which pairs are independent."""

from msgspec.structs import replace

from evaluation_server.domain.dataset import Question, Turn
from evaluation_server.domain.errors import InvalidInput, Reason

ROLES = ("user", "assistant", "system")
# Each turn holds all that went before it, so the size of a conversation grows with the square of this.
MOST_MESSAGES = 200


class Conversations:
    """Takes questions in order. Taking its own results again changes nothing."""

    def __init__(self) -> None:
        self._latest: dict[str, Question] = {}

    def with_history(self, question: Question) -> Question:
        """A turn without a history gets the earlier questions, each with its first reference."""
        earlier = self._latest.get(question.conversation)
        if earlier and earlier.id == question.id:
            question = replace(question, history=question.history or earlier.history)
        elif earlier and not question.history:
            said = [Turn("user", earlier.text), *(Turn("assistant", one) for one in earlier.references[:1])]
            question = replace(question, history=(*earlier.history, *said))
        if question.conversation:
            self._latest[question.conversation] = question
        if question.history:
            _check(question)
        return question


def cluster_of(question: Question) -> tuple[str, str]:
    """Pairs with the same cluster are not independent: they share a conversation or a question."""
    return (question.conversation, "") if question.conversation else ("", question.id)


def _check(question: Question) -> None:
    if len(question.history) > MOST_MESSAGES:
        raise InvalidInput(
            f"Question {question.id!r} has over {MOST_MESSAGES} messages before it. "
            "Split its conversation, or check that only the turns of one share a conversation id.",
            Reason.INVALID_DATASET,
        )
    for turn in question.history:
        if turn.role not in ROLES:
            raise InvalidInput(
                f"Question {question.id!r} has the role {turn.role[:40]!r} in its history. "
                f"Use {', '.join(ROLES)}.",
                Reason.INVALID_DATASET,
            )
