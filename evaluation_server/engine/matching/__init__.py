"""Credits the chunks that a system returns to the passages of the corpus."""

from evaluation_server.engine.matching.match import Match
from evaluation_server.engine.matching.matcher import PassageMatcher

__all__ = ["Match", "PassageMatcher"]
