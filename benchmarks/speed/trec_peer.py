"""Prints pytrec_eval's means for a run and its qrels as JSON. It imports nothing else, since it is timed."""

import json
import sys
from pathlib import Path
from statistics import fmean

import pytrec_eval

TREC_NAMES = {
    "precision": "set_P",
    "recall": "set_recall",
    "ndcg3": "ndcg_cut_3",
    "ndcg10": "ndcg_cut_10",
    "mrr": "recip_rank",
    "map": "map",
}


def retrieval_means(run: dict, qrels: dict) -> dict[str, float]:
    topics = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run).values()
    return {ours: fmean(topic[theirs] for topic in topics) for ours, theirs in TREC_NAMES.items()}


if __name__ == "__main__":
    with Path(sys.argv[1]).open() as hits, Path(sys.argv[2]).open() as judgments:
        print(json.dumps(retrieval_means(pytrec_eval.parse_run(hits), pytrec_eval.parse_qrel(judgments))))
