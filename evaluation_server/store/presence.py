"""Which processes on this machine are alive. The kernel drops a lock the moment its holder dies."""

import fcntl
from pathlib import Path
from typing import Self


class FilePresence:
    def __init__(self, folder: Path, me: str) -> None:
        self.me = me
        self._folder = folder

    def __enter__(self) -> Self:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for lock in self._folder.glob("*.lock"):
            if not _is_held(lock):
                lock.unlink(missing_ok=True)
        # Locked before it gets its name, so that nobody finds it unheld.
        unnamed = self._folder / self.me
        self._lock = unnamed.open("x")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        unnamed.rename(self._path(self.me))
        return self

    def __exit__(self, *_: object) -> None:
        self._path(self.me).unlink(missing_ok=True)
        self._lock.close()

    async def alive(self, owner: str) -> bool:
        return owner == self.me or _is_held(self._path(owner))

    def _path(self, owner: str) -> Path:
        return self._folder / f"{owner}.lock"


def _is_held(path: Path) -> bool:
    try:
        with path.open() as lock:
            # Shared, so that two who look at once do not take each other for the owner.
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False
