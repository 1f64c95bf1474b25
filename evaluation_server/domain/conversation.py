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
        # By question id, so that its repeats get the same.
        self._given: dict[str, tuple[Turn, ...]] = {}
        self._openings: set[tuple[str, str]] = set()

    def with_history(self, question: Question) -> Question:
        """A turn without a history gets the earlier questions, each with its first reference."""
        conversation = question.conversation
        if conversation and question.history:
            self._openings.add((conversation, question.asked[0]))
        elif conversation:
            question = replace(question, history=self._given.setdefault(question.id, self._history(question)))
        if conversation:
            self._latest[conversation] = question
        if question.history:
            _check(question)
        return question

    def _history(self, question: Question) -> tuple[Turn, ...]:
        earlier = self._latest.get(question.conversation)
        # In a sheet that was sorted, the first turn may stand after turns whose history starts with it.
        if earlier is None or (question.conversation, question.text) in self._openings:
            return ()
        said = [Turn("user", earlier.text), *(Turn("assistant", one) for one in earlier.references[:1])]
        return *earlier.history, *said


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
