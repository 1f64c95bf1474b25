"""Scores one pair in the test's own process."""

from evaluation_server.domain.pair import PairResult
from evaluation_server.metrics.registry import resolve
from evaluation_server.metrics.scorer import compute


class Scorer:
    def __init__(self, metrics, dictionary=None):
        self._names, self._dictionary = resolve(metrics), dictionary

    def result(self, question, output):
        [scored] = compute(self._names, self._dictionary, [PairResult(0, question, output)])
        return scored

    def score(self, question, output):
        scored = self.result(question, output)
        assert not scored.metric_errors
        return scored.metric
