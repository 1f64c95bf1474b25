"""What a system needs to be served inside this process."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from evaluation_server.config.base import BackendSection

if TYPE_CHECKING:
    from evaluation_server.config.settings import Settings
    from evaluation_server.matching.dictionary import UserDictionary
    from ragmeter.backend.servicer import BackendServicer


class Host(NamedTuple):
    """The process that serves a system."""

    settings: "Settings"
    folder: Path
    folder_id: Callable[[], str]
    dictionary: "UserDictionary | None"


class HostedSection(BackendSection):
    """The settings of a system that is not a gRPC service already."""

    # Whether questions reach its servicer by a plain call, and not through its socket.
    is_asked_directly: ClassVar[bool] = False

    @abstractmethod
    def serve(self, host: Host) -> "BackendServicer":
        """Contacts nothing. Raises InvalidInput for settings that cannot work."""

    def location_in(self, host: Host) -> str:
        return self.location
