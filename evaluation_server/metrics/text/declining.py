"""Whether a system declines what has no answer, and answers the rest. Either alone is easily won."""

from collections.abc import Callable

from evaluation_server.domain.pair import ABSTENTION, ANSWER_RATE
from evaluation_server.metrics.metric import Formula
from evaluation_server.metrics.reading import Reading


def _did_right(should_decline: bool) -> Callable[[Reading], bool | None]:
    def form(pair: Reading) -> bool | None:
        applies = pair.output.answer is not None and pair.should_decline is should_decline
        return pair.declined is should_decline if applies else None

    return form


METRICS = (
    Formula(name=ABSTENTION, needs=("answer",), function=float, form=lambda _: _did_right(True)),
    Formula(name=ANSWER_RATE, needs=("answer",), function=float, form=lambda _: _did_right(False)),
)
