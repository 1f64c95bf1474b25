"""Keeps SQLite able to delete when its disk fills, since deleting takes room too."""

import os
import resource
import shutil
from contextlib import suppress
from errno import EFBIG, ENOSPC
from pathlib import Path

from sqlalchemy import Connection

_KEPT_FREE_BYTES = 64 * 2**20
_BALLAST_BYTES = 2 * 2**20


class Disk:
    """Ragmeter leaves some room free. For when another program takes that, it keeps a file to give up."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._ballast = file.with_suffix(".reserve")

    def check_room(self, db: Connection) -> None:
        """Inside a transaction that adds data. All that is in the log must still fit into the file."""
        size = db.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        needed, usage = size.scalar_one(), shutil.disk_usage(self._file.parent)
        if needed - self._file.stat().st_size + min(_KEPT_FREE_BYTES, usage.total // 5) > usage.free:
            raise OSError(ENOSPC, "the disk is nearly full")
        largest, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        if largest != resource.RLIM_INFINITY and needed > 0.9 * largest:
            raise OSError(EFBIG, "its file is nearly as large as this process may make it")
        if not self._ballast.exists():
            with suppress(OSError):
                self._ballast.touch(mode=0o600)
                # Random, since a file system may compress.
                self._ballast.write_bytes(os.urandom(_BALLAST_BYTES))

    def make_room(self) -> None:
        with suppress(OSError):
            self._ballast.unlink()
