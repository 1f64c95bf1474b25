"""Holds the metrics of retrieved text to public labels: `python -m benchmarks.evidence`."""

import csv
import json
import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import tantivy

from evaluation_server.datasets import read_dataset
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output, PairResult
from evaluation_server.matching.tokens import Tokenizer
from evaluation_server.metrics.scorer import compute
from tests.support.public_data import PUBLIC_DATA

CHUNKING = PUBLIC_DATA / "chunking"
SIZES = (200, 800, 3200)


class Figures(NamedTuple):
    recall_by_offsets: float
    recall: float
    precision_by_offsets: float
    precision: float


def keyword_search(
    texts: Sequence[str], words: Callable[[str], list[str]]
) -> Callable[[str, int], list[int]]:
    """From a question and a depth to the numbers of the best texts."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text")
    builder.add_unsigned_field("number", stored=True)
    index = tantivy.Index(builder.build())
    writer = index.writer(num_threads=1)
    for number, text in enumerate(texts):
        document = tantivy.Document(text=" ".join(words(text)))
        document.add_unsigned("number", number)
        writer.add_document(document)
    writer.commit()
    index.reload()
    searcher = index.searcher()

    def search(question: str, depth: int) -> list[int]:
        query = index.parse_query(" ".join(words(question)), ["text"])
        return [searcher.doc(address)["number"][0] for _, address in searcher.search(query, depth).hits]

    return search


def chunking(size: int) -> Figures:
    """Five pieces of a fixed size for each question, scored by their text and by where they lie."""
    documents = {file.stem: file.read_text("utf-8") for file in sorted((CHUNKING / "corpora").iterdir())}
    places = [(name, at) for name, text in documents.items() for at in range(0, len(text), size)]
    texts = [documents[name][at : at + size] for name, at in places]
    search = keyword_search(texts, lambda text: re.findall(r"\w+", text.lower()))
    pairs, by_offsets = [], []
    with (CHUNKING / "questions_df.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            spans, found = json.loads(row["references"]), search(row["question"], 5)
            wanted = {at for span in spans for at in range(span["start_index"], span["end_index"])}
            starts = {places[one][1] for one in found if places[one][0] == row["corpus_id"]}
            covered = sum(at - at % size in starts for at in wanted)
            by_offsets.append((covered / len(wanted), covered / sum(len(texts[one]) for one in found)))
            question = Question(quotes=tuple(span["content"] for span in spans))
            pairs.append(
                PairResult(0, question, Output(contexts=tuple(Context(texts[one]) for one in found)))
            )
    scores = [
        one.metric.retrieval_metrics
        for one in compute(["evidence_recall", "evidence_precision"], None, pairs)
    ]
    return Figures(
        fmean(recall for recall, _ in by_offsets),
        fmean(one["evidence_recall"] for one in scores),
        fmean(precision for _, precision in by_offsets),
        fmean(one["evidence_precision"] for one in scores),
    )


def xquad(language: str) -> list[tuple[float, float | None]]:
    """For each question's best paragraph, `hit` by its label and `answer_found` without."""
    dataset = read_dataset(PUBLIC_DATA / "xquad" / f"xquad.{language}.json")
    passages, tokenizer = list(dataset.passages()), Tokenizer()
    search = keyword_search(
        [one.text for one in passages], lambda text: list(filter(str.isalnum, tokenizer(text).tokens))
    )
    hits, pairs = [], []
    for question in dataset.questions():
        best = [passages[one] for one in search(question.text, 1)]
        hits.append(float(any(one.id in question.relevant for one in best)))
        output = Output(
            retrieved=tuple(one.id for one in best), contexts=tuple(Context(one.text) for one in best)
        )
        pairs.append(PairResult(0, Question("", question.text, question.references), output))
    found = [
        one.metric.retrieval_metrics.get("answer_found") for one in compute(["answer_found"], None, pairs)
    ]
    return list(zip(hits, found, strict=True))


def main() -> None:
    for size in SIZES:
        print(
            f"{size:5}", ", ".join(f"{name} {value:.4f}" for name, value in chunking(size)._asdict().items())
        )
    for language in ("en", "zh"):
        results = xquad(language)
        missed, extra = results.count((1, 0)), results.count((0, 1))
        alike = fmean(hit == found for hit, found in results)
        print(f"{language}: agreement {alike:.1%}; {missed} hits not found, {extra} found without a hit")


if __name__ == "__main__":
    main()
