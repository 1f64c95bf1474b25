"""Files as the parts of an upload."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ragmeter.v1.dataset_pb2 import FilePart

PathLike = str | os.PathLike[str]

_PART_BYTES = 2**20


def with_files(header: Any, *paths: PathLike | None) -> Iterator[Any]:
    """Requests that carry these files and folders, each under its own name. The first is `header`."""
    request = type(header)()
    request.CopyFrom(header)
    for root in map(Path, filter(None, paths)):
        files = sorted(file for file in root.rglob("*") if file.is_file()) if root.is_dir() else [root]
        for file in files:
            name = Path(name_of(root), file.relative_to(root)).as_posix()
            # Readers pass over hidden files, so there is no cause to send them.
            if not any(part.startswith(".") for part in file.relative_to(root).parts):
                for content in _contents(file):
                    request.files.append(FilePart(name=name, content=content))
                    yield request
                    request = type(header)()


def name_of(path: PathLike | None) -> str:
    """What an uploaded file or folder is called on the server."""
    return Path(os.path.normpath(Path(path).absolute())).name if path else ""


def _contents(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        yield stream.read(_PART_BYTES)
        yield from iter(lambda: stream.read(_PART_BYTES), b"")
