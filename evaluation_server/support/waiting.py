"""Says whether the present work outwaits a store that is out of reach, as tasks and watches do."""

from collections.abc import Callable
from contextvars import ContextVar

# Work that sets it, and all that it starts, waits as long as this gives True. Other work gives up sooner.
keeps_waiting: ContextVar[Callable[[], bool] | None] = ContextVar("keeps_waiting", default=None)
