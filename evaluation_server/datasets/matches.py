"""The `matches` column of an export: shared ranks, and what the list before reranking held."""

import msgspec
from msgspec.structs import asdict, replace

from evaluation_server.datasets.cells import BadCell
from evaluation_server.domain.pair import Evidence, Output


class Matches(msgspec.Struct, frozen=True):
    retrieved_ranks: tuple[int, ...] = ()
    search_ranks: tuple[int, ...] = ()
    search_evidence: Evidence | None = None


def matches_of(cell: object) -> Matches | None:
    try:
        return msgspec.json.decode(str(cell), type=Matches) if cell else None
    except msgspec.DecodeError as error:
        raise BadCell(f"matches is not as an export writes it ({error})", "Empty the cell") from None


def with_matches(output: Output, matches: Matches | None) -> Output:
    return replace(output, **asdict(matches)) if matches else output
