"""The names that people and other tools give to each field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from evaluation_server.datasets.problems import InvalidDataset, Problem, quote, quote_all

# These may spread over numbered columns: answer1, answer2.
_REPEATABLE = ("references", "relevant", "retrieved", "contexts", "reference_contexts", "quotes", "sources")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column name without case, spaces, punctuation or a remark in brackets."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=.)\(.*\)|[\W_]", "", plain.strip())


@dataclass(frozen=True)
class Schema:
    """For each field, groups of names in order of preference; the names in one group are equally good."""

    names: Mapping[str, Sequence[str]]
    # The table needs at least one field of each group.
    required: Sequence[Sequence[str]]
    # The user's own choices, and whether they can make any for this table.
    chosen: Mapping[str, str] = field(default_factory=dict)
    configurable: bool = False

    def choosing(self, columns: Mapping[str, str]) -> "Schema":
        chosen = {name: column for name, column in columns.items() if name in self.names}
        return replace(self, chosen=chosen, configurable=True)

    def recognised(self, cells: Iterable[str]) -> int:
        """How many fields these cells name. The header is the row that names most."""
        short = [cell for cell in cells if 0 < len(cell) < 200]
        return sum(bool(self._candidates(name, short)) for name in self.names)

    def satisfied_by(self, columns: Sequence[str]) -> bool:
        return all(any(self._candidates(name, columns) for name in group) for group in self.required)

    def knows(self, column: str) -> bool:
        return any(_matching(name, group, [column]) for name in self.names for group in self.names[name])

    def resolve(self, file: Path, columns: Sequence[str]) -> dict[str, list[str]]:
        """The columns that hold each field."""
        taken = [column for name in self.chosen for column in self._candidates(name, columns)]
        free = [column for column in columns if column not in taken]
        found = {
            name: self._candidates(name, columns if name in self.chosen else free) for name in self.names
        }
        fields = {name: matches for name, matches in found.items() if matches}
        faults = [*self._missing(fields, columns), *self._ambiguous(fields)]
        if faults:
            raise InvalidDataset([Problem(str(file), "header", *fault) for fault in faults])
        return fields

    def _candidates(self, name: str, columns: Sequence[str]) -> list[str]:
        if name in self.chosen:
            wanted = self.chosen[name]
            exact = [column for column in columns if column == wanted]
            return exact or [column for column in columns if fold(column) == fold(wanted) != ""]
        return next(filter(None, (_matching(name, group, columns) for group in self.names[name])), [])

    def _missing(self, fields: Mapping[str, list[str]], columns: Sequence[str]) -> Iterable[tuple[str, str]]:
        present = f"the columns are {quote_all(columns)}"
        for name, column in self.chosen.items():
            if name not in fields:
                yield f"there is no column {quote(column)}; {present}", f"Correct --column {name}=NAME"
        for group in self.required:
            if not any(name in fields or name in self.chosen for name in group):
                usual = " or ".join(self.names[name][0].split()[0] for name in group)
                option = f", or pass --column {group[0]}=NAME" if self.configurable else ""
                yield f"there is no {usual} column; {present}", f"Name one {usual} in a header row{option}"

    def _ambiguous(self, fields: Mapping[str, list[str]]) -> Iterable[tuple[str, str]]:
        for name, matches in fields.items():
            numbered = name in _REPEATABLE and len({fold(match) for match in matches}) == len(matches)
            if len(matches) > 1 and not (numbered and len({_unnumbered(match) for match in matches}) == 1):
                option = f", or choose with --column {name}=NAME" if self.configurable else ""
                yield f"the columns {quote_all(matches)} could each be {name}", f"Rename all but one{option}"


def _unnumbered(column: str) -> str:
    return fold(column).rstrip("0123456789")


@lru_cache
def _folded(group: str) -> frozenset[str]:
    return frozenset(map(fold, group.split()))


def _matching(name: str, group: str, columns: Sequence[str]) -> list[str]:
    key = _unnumbered if name in _REPEATABLE else fold
    matches = [column for column in columns if key(column) in _folded(group)]
    return sorted(matches, key=lambda column: int(fold(column).removeprefix(_unnumbered(column)) or 0))


_QUESTION_KEY = "qid query_id question_id 问题id 问题编号"
_PASSAGE_KEY = "pid corpus_id doc_id passage_id document_id chunk_id docno 段落id 文档id"
_ID = ("id", _QUESTION_KEY, "编号 序号")
_QUESTION = ("question 问题 問題", "query user_input question_text query_text 提问 查询 题目", "input")
_REFERENCES = (
    "references reference reference_answer reference_answers ground_truth ground_truths ground_truth_answer "
    "expected_output expected_answer expected_answers expected_response gold_answer gold_answers "
    "golden_answer golden_answers correct_answer 参考答案 标准答案 正确答案 參考答案",
    "expected gold",
)
_RELEVANT = (
    "relevant relevant_id relevant_ids relevant_doc relevant_docs relevant_doc_id relevant_doc_ids "
    "relevant_passage relevant_passages relevant_passage_id relevant_passage_ids relevant_documents "
    "reference_context_ids gold_ids gold_doc_ids expected_ids expected_doc_ids 相关文档 相关段落 "
    "相关文档id 相关段落id"
)
_REFERENCE_CONTEXTS = (
    "reference_contexts reference_context ground_truth_context ground_truth_contexts relevant_contexts "
    "gold_context gold_contexts gold_passages 参考上下文 参考段落"
)
_CONTEXTS = "contexts passages passage 上下文 段落"
_QUOTES = (
    "quotes quote 原文 引文 引用原文 原文片段 原文引用",
    "evidence evidences 证据 依据",
    "excerpt excerpts source_text supporting_text",
)
_SOURCES = (
    "source sources 出处",
    "source_file source_files source_document source_documents 来源 来源文件",
    "file file_name document 文件 文件名",
)
_TAGS = ("tags 标签",)

QUESTIONS = Schema(
    {
        "id": _ID,
        "question": _QUESTION,
        # Beside a ground truth, an answer column holds what some system said.
        "references": (*_REFERENCES, "answer answers 答案", "回答"),
        "relevant": (
            _RELEVANT,
            f"{_PASSAGE_KEY} pids doc_ids passage_ids document_ids chunk_ids context_ids",
        ),
        "reference_contexts": (_REFERENCE_CONTEXTS, _CONTEXTS, "context"),
        "quotes": _QUOTES,
        "sources": _SOURCES,
        "tags": _TAGS,
    },
    required=[["question"]],
)
QUERIES = Schema({**QUESTIONS.names, "question": ("text", *_QUESTION)}, required=[["id"], ["question"]])
OUTPUTS = Schema(
    {
        "id": _ID,
        "question": _QUESTION,
        "answer": (
            "response actual_output generated_answer model_answer system_answer predicted_answer prediction "
            "模型回答 模型答案 系统回答 生成答案",
            "answer 回答",
            "output 答案",
        ),
        "references": (*_REFERENCES, "answers"),
        "retrieved": (
            "retrieved retrieved_ids retrieved_doc_ids retrieved_passage_ids retrieved_context_ids "
            "retrieved_docs 检索结果",
        ),
        "search": ("search",),
        "relevant": (_RELEVANT,),
        "contexts": ("retrieved_contexts retrieval_context 检索上下文", _CONTEXTS),
        "reference_contexts": (_REFERENCE_CONTEXTS,),
        "quotes": _QUOTES,
        # In the plural, they are as often what the system cited.
        "sources": ("source 出处 source_file",),
        # The ground truth in DeepEval, and what was retrieved everywhere else.
        "context": ("context",),
        "tags": _TAGS,
        "latency_ms": ("latency_ms",),
        "matches": ("matches",),
    },
    required=[["answer", "retrieved", "contexts", "context"]],
)
CORPUS = Schema(
    {
        "passage_id": ("id", _PASSAGE_KEY, "编号 序号"),
        "passage_title": ("title 标题",),
        "passage_text": (
            "text",
            "content contents page_content passage passage_text body 内容 正文 文本",
            "document context chunk 段落",
        ),
    },
    required=[["passage_text"]],
)
QRELS = Schema(
    {
        "qid": (_QUESTION_KEY, "query topic"),
        "pid": (_PASSAGE_KEY,),
        "score": ("score", "relevance grade rel label"),
    },
    required=[["qid"], ["pid"]],
)
ANSWERS = Schema({"id": ("id", "aid answer_id"), "text": ("text", "answer")}, required=[["id"], ["text"]])
QAS = Schema({"qid": (_QUESTION_KEY,), "aid": ("aid answer_id",)}, required=[["qid"], ["aid"]])
