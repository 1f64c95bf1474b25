"""Temporary folders that do not outlast a killed process for long."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "ragmeter-"
_LOCK = "ragmeter-scratch.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty, private folder. Making one also removes those whose process has died."""
    _sweep()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, Path(name, "new").open("x") as lock:
        # Locked before it gets its name, so that nobody finds it unheld.
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(name, "new").rename(Path(name, _LOCK))
        (folder := Path(name, "d")).mkdir(mode=0o700)
        yield folder


def _sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with (folder / _LOCK).open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
