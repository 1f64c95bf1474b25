"""Credits the chunks that a system returns to the passages of the corpus."""

from evaluation_server.matching.passages.match import Match
from evaluation_server.matching.passages.matcher import PassageMatcher

__all__ = ["Match", "PassageMatcher"]
