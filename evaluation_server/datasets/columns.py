"""The names that people and other tools give to each field."""

from itertools import product

from evaluation_server.datasets.schema import Schema


def _each(qualities: str, things: str) -> str:
    return " ".join(map("_".join, product(qualities.split(), things.split())))


_TRUE = "ground_truth gt gold golden true correct expected ideal target ref reference standard oracle"
_FOUND = "retrieved retrieval predicted pred returned"
_PIECES = "doc document chunk passage node"
_IDS = _each(f"{_PIECES} context corpus", "id")

_QUESTION_KEY = "qid query_id question_id 问题id 问题编号"
_PASSAGE_KEY = "pid corpus_id doc_id passage_id document_id chunk_id docno 段落id 文档id"
_ID = ("id", _QUESTION_KEY, "编号 序号")
_QUESTION = (
    "question 问题 問題",
    "query user_input question_text query_text 提问 查询 题目",
    "input",
    "queries user_question user_query test_question reference_question "
    "测试问题 用户问题 用户提问 用户输入 问句 提問 質問 질문",
    "q",
)
_REFERENCES = (
    "references reference reference_answer reference_answers ground_truth ground_truths ground_truth_answer "
    "expected_output expected_answer expected_answers expected_response gold_answer gold_answers "
    "golden_answer golden_answers correct_answer best_answer 参考答案 标准答案 正确答案 參考答案",
    "expected gold",
    f"truth gt ideal generation_gt answer_gt {_each(_TRUE, 'answer response output')} "
    f"{_each('期望 预期 标准 参考 正确 真实 理想 人工 標準 正確', '答案 回答 回复 输出 结果')}",
)
_SAID = (
    "response actual_output generated_answer model_answer system_answer predicted_answer prediction "
    "模型回答 模型答案 系统回答 生成答案",
    f"pred {_each('generated predicted pred actual model system llm rag bot ai', 'answer response output')} "
    f"{_each('模型 系统 实际 生成 预测 机器人 AI RAG', '答案 回答 回复 输出')}",
)
# Whether these hold ids or texts shows in their cells.
_RELEVANT_TOO = (
    f"retrieval_gt {_each('ground_truth gt gold golden positive correct', 'id')} "
    f"{_each(f'{_TRUE} relevant positive supporting', f'{_IDS} doc document chunk')}"
)
_TEXTS_TOO = (
    f"{_each(f'{_TRUE} positive supporting', 'context passage paragraph')} "
    "relevant_context positive_ctxs positive pos"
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
    "evidence evidences evidence_list 证据 依据",
    "excerpt excerpts source_text supporting_text",
)
_SOURCES = (
    "source sources 出处",
    "source_file source_files source_document source_documents 来源 来源文件",
    "file file_name document 文件 文件名",
)
_ALIASES = ("answer_aliases alternative_answers alt_ans 其他答案",)
_TAGS = ("tags 标签",)
_TURNS = {
    "answerable": ("answerable is_answerable answerability 可回答 是否可回答 能否回答 有答案",),
    "unanswerable": ("unanswerable is_unanswerable is_impossible should_decline 不可回答 应拒答",),
    "conversation": (
        "conversation_id conv_id dialogue_id dialog_id 对话id 会话id 对话编号 会话编号",
        "conversation 对话 会话",
    ),
    "turn": ("turn turn_id turn_number turn_index 轮次",),
    "history": ("history chat_history conversation_history 历史对话 对话历史",),
}

QUESTIONS = Schema(
    {
        "id": _ID,
        "question": _QUESTION,
        # Beside a ground truth, an answer column holds what some system said.
        "references": (*_REFERENCES, "answer answers 答案", "回答", "long_answer", "a target"),
        "aliases": _ALIASES,
        "relevant": (
            _RELEVANT,
            f"{_PASSAGE_KEY} pids doc_ids passage_ids document_ids chunk_ids context_ids",
            _RELEVANT_TOO,
        ),
        "reference_contexts": (_REFERENCE_CONTEXTS, _TEXTS_TOO, _CONTEXTS, "context"),
        # These count only beside marks of which passages are relevant.
        "candidates": ("paragraphs", "ctxs"),
        "supporting_facts": ("supporting_facts",),
        "distractors": ("distractors negative negatives negative_ctxs negative_passages neg",),
        "hard_distractors": ("hard_negative_ctxs hard_negatives",),
        "quotes": _QUOTES,
        "sources": _SOURCES,
        "tags": _TAGS,
        **_TURNS,
    },
    required=[["question"]],
    rows="rows",
)
QUERIES = Schema(
    {**QUESTIONS.names, "question": ("text", *_QUESTION)},
    required=[["id"], ["question"]],
    keyed={"text": "text"},
)
OUTPUTS = Schema(
    {
        "id": _ID,
        "question": _QUESTION,
        "answer": (*_SAID, "answer 回答", "output 答案", "a"),
        "references": (*_REFERENCES, "answers"),
        "aliases": _ALIASES,
        "retrieved": (
            "retrieved retrieved_ids retrieved_doc_ids retrieved_passage_ids retrieved_context_ids "
            "retrieved_docs 检索结果",
            f"{_each(_FOUND, f'id {_IDS}')} {_each(_FOUND, 'doc document')}",
        ),
        "search": ("search",),
        "relevant": (_RELEVANT, _RELEVANT_TOO),
        "contexts": (
            "retrieved_contexts retrieval_context 检索上下文",
            _CONTEXTS,
            f"{_each(_FOUND, 'context content chunk passage text')} retrieval_result "
            "source_documents source_nodes ctxs llm_context "
            f"{_each('检索 召回', '内容 片段 文本 段落 上下文')}",
        ),
        "reference_contexts": (_REFERENCE_CONTEXTS, _TEXTS_TOO),
        "quotes": _QUOTES,
        # In the plural, they are as often what the system cited.
        "sources": ("source 出处 source_file",),
        # The ground truth in DeepEval, and what was retrieved everywhere else.
        "context": ("context",),
        "tags": _TAGS,
        "latency_ms": ("latency_ms",),
        "matches": ("matches",),
        "repeat": ("repeat",),
        **_TURNS,
    },
    required=[["answer", "retrieved", "contexts", "context"]],
    rows="rows",
    keyed={"scores": "retrieved"},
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
    rows="passage_rows",
    keyed={"text": "text"},
)
QRELS = Schema(
    {
        "qid": (_QUESTION_KEY, "query topic"),
        "pid": (_PASSAGE_KEY,),
        "score": ("score", "relevance grade rel label", "relevant is_relevant"),
    },
    required=[["qid"], ["pid"]],
    keyed={"scores": "relevant_ids"},
)
# The same with a row for each question.
QRELS_LISTS = Schema(
    {"qid": QRELS.names["qid"], "relevant": (_RELEVANT, _RELEVANT_TOO)}, required=[["qid"], ["relevant"]]
)
# A run with a row for each hit.
HITS = Schema(
    {
        "qid": QRELS.names["qid"],
        "pid": (_PASSAGE_KEY,),
        "rank": ("rank 排名", "distance"),
        "score": ("score", "similarity"),
    },
    required=[["qid"], ["pid"]],
)
PASSAGE_IDS = Schema({"relevant": (_PASSAGE_KEY,)}, required=[])
ANSWERS = Schema({"id": ("id", "aid answer_id"), "text": ("text", "answer")}, required=[["id"], ["text"]])
QAS = Schema({"qid": (_QUESTION_KEY,), "aid": ("aid answer_id",)}, required=[["qid"], ["aid"]])
