"""Plain values of the API. Generated from the protos by `make generate`: do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Reason(StrEnum):
    """The stable, machine-readable cause that travels with an error."""

    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    INVALID_DATASET = "INVALID_DATASET"
    INVALID_PAGE_TOKEN = "INVALID_PAGE_TOKEN"
    UNKNOWN_METRIC = "UNKNOWN_METRIC"
    METRIC_NOT_APPLICABLE = "METRIC_NOT_APPLICABLE"
    NOT_FOUND = "NOT_FOUND"
    TASK_NOT_FOUND = "TASK_NOT_FOUND"
    DATASET_NOT_FOUND = "DATASET_NOT_FOUND"
    SWEEP_NOT_FOUND = "SWEEP_NOT_FOUND"
    BACKEND_NOT_FOUND = "BACKEND_NOT_FOUND"
    MODEL_NOT_FOUND = "MODEL_NOT_FOUND"
    KNOWLEDGE_BASE_NOT_FOUND = "KNOWLEDGE_BASE_NOT_FOUND"
    WRONG_STATE = "WRONG_STATE"
    REQUEST_ID_REUSED = "REQUEST_ID_REUSED"
    DATASET_IN_USE = "DATASET_IN_USE"
    HISTORY_NOT_SUPPORTED = "HISTORY_NOT_SUPPORTED"
    SIGNATURE_MISMATCH = "SIGNATURE_MISMATCH"
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED"
    UNAUTHENTICATED = "UNAUTHENTICATED"
    UNAVAILABLE = "UNAVAILABLE"
    SHUTTING_DOWN = "SHUTTING_DOWN"
    BACKEND_FAILED = "BACKEND_FAILED"
    STORE_FAILED = "STORE_FAILED"
    INTERNAL = "INTERNAL"


class Status(StrEnum):
    """Where a task stands."""

    UNSPECIFIED = "STATUS_UNSPECIFIED"
    """Never sent."""
    PENDING = "STATUS_PENDING"
    """Waiting for its turn."""
    RUNNING = "STATUS_RUNNING"
    """Under way, or interrupted."""
    SUCCEEDED = "STATUS_SUCCEEDED"
    """Every pair has every score that applies to it."""
    PARTIAL = "STATUS_PARTIAL"
    """It ran to the end, but some pairs or metrics failed."""
    FAILED = "STATUS_FAILED"
    """It could not go on; error says why."""
    CANCELLED = "STATUS_CANCELLED"
    """It was stopped on request."""


class EventKind(StrEnum):
    """What an event tells."""

    UNSPECIFIED = "EVENT_KIND_UNSPECIFIED"
    """Never sent."""
    PAIR = "EVENT_KIND_PAIR"
    """A pair was stored. Each comes once, except that a failed one comes again when a resume retries
    it."""
    STATE = "EVENT_KIND_STATE"
    """The status, phase or ingestion progress changed."""
    HEARTBEAT = "EVENT_KIND_HEARTBEAT"
    """Nothing happened for a while. It repeats the latest sequence."""


@dataclass(frozen=True, slots=True)
class Passage:
    """One unit of the corpus."""

    id: str = ""
    """Unique in the dataset."""
    text: str = ""
    """The whole text, with its title if it has one."""


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of a conversation."""

    role: str = ""
    """"user", "assistant" or "system"."""
    content: str = ""
    """What was said."""


@dataclass(frozen=True, slots=True)
class Question:
    """A question with its ground truth."""

    id: str = ""
    """Unique in the dataset."""
    text: str = ""
    """What is asked."""
    references: Sequence[str] = ()
    """Correct answers. Without one, metrics that need a reference do not apply."""
    relevant: Mapping[str, int] = field(default_factory=dict)
    """Passage id to grade. Grade 0 or below is judged not relevant."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """Labels to slice results by."""
    quotes: Sequence[str] = ()
    """Texts that should be retrieved, however the system cuts them. Where the system returns texts,
    retrieval is scored by these and not by relevant."""
    answerable: bool | None = None
    """False if the system should decline it. Unset: it should if all its references decline."""
    conversation: str = ""
    """Questions that share this are the turns of one conversation, in dataset order."""
    history: Sequence[Turn] = ()
    """What was said before it, oldest first. Default: its conversation's earlier questions, each with
    its first reference."""


@dataclass(frozen=True, slots=True)
class Dataset:
    """A stored dataset."""

    id: str = ""
    """What EvaluationRequest.dataset_id takes."""
    name: str = ""
    """A label for people."""
    hash: str = ""
    """SHA-256 of the content, whatever file format it came in."""
    questions: int = 0
    """Number of questions."""
    passages: int = 0
    """Number of passages."""
    answered: int = 0
    """Questions with a reference answer."""
    judged: int = 0
    """Questions with a relevant passage or a quote."""
    model_labelled: bool = False
    """A model wrote the labels."""
    created_at: datetime | None = None
    """When it was stored."""
    quoted: int = 0
    """Questions with a quote."""
    unanswerable: int = 0
    """Questions that are marked as not answerable."""
    later_turns: int = 0
    """Questions with a history."""
    corpus_hash: str = ""
    """Hash of the passages alone. Empty without any, and for a dataset that an earlier release
    stored."""
    version: int = 0
    """1 for an upload, and one more each time that corrections are applied."""
    previous_id: str = ""
    """The dataset that was corrected to make this one, if that was a stored one."""
    without_text: int = 0
    """Questions that have only an id, as those of recorded outputs may. Such a dataset cannot be
    run."""


@dataclass(frozen=True, slots=True)
class FilePart:
    """Some bytes of a file. Parts with one name are joined in order."""

    name: str = ""
    """A relative name whose ending gives the format, such as "questions.xlsx" or "docs/a.md"."""
    content: bytes = b""
    """The next bytes."""


@dataclass(frozen=True, slots=True)
class FileOptions:
    """How the server reads uploaded files. The first file is the table, or lies in the dataset's
    folder."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A field to the column that holds it, to a JMESPath into each row, or to "none" to leave it
    out."""
    sheet: str = ""
    """The one sheet of a workbook to read. Default: all that have the right columns."""
    encoding: str = ""
    """The encoding of text files. Default: detected."""
    split: str = ""
    """The split of a BEIR or MTEB folder. Default: "test"."""
    corpus: str = ""
    """The uploaded table or folder that holds the passages."""
    qrels: str = ""
    """The uploaded file of relevance judgements, for recorded outputs."""
    sheets: Sequence[str] = ()
    """Several sheets to read as one table, in place of sheet."""
    needs_truth: bool = False
    """Refuses a dataset with no ground truth if its other columns may hold some. Otherwise that is a
    note."""


@dataclass(frozen=True, slots=True)
class Params:
    """Settings for the system under test. The backend chooses whatever is left unset."""

    top_k: int | None = None
    """Length of the final list, whichever stage makes it. When set, a longer list is cut to it."""
    search_top_k: int | None = None
    """Chunks that search returns. Default: top_k or 10, and at least 30 when a reranker follows."""
    vector_threshold: float | None = None
    """Lowest similarity that vector search keeps."""
    keyword_threshold: float | None = None
    """Lowest score that keyword search keeps."""
    rerank_top_k: int | None = None
    """Chunks that the reranker keeps. Default: top_k or 10."""
    rerank_threshold: float | None = None
    """Lowest score that the reranker keeps."""
    prompt: str | None = None
    """System prompt of the chat model."""
    context_template: str | None = None
    """Template that presents the question and the retrieved text to the chat model."""
    temperature: float | None = None
    """Sampling temperature of the chat model."""
    seed: int | None = None
    """Sampling seed of the chat model."""
    max_tokens: int | None = None
    """Most tokens in an answer."""
    fallback_answer: str | None = None
    """The answer to give when nothing is retrieved."""
    search_mode: str | None = None
    """"keyword", "dense" or "hybrid"."""
    chunk_size: int | None = None
    """Characters in a chunk of the temporary knowledge base."""
    chunk_overlap: int | None = None
    """Characters that neighbouring chunks share."""


@dataclass(frozen=True, slots=True)
class Usage:
    """What model calls consumed."""

    prompt_tokens: int = 0
    """Tokens sent to models."""
    completion_tokens: int = 0
    """Tokens that models wrote."""
    cost: float | None = None
    """Cost in the currency of the configured prices. Unset when no price is known."""
    cut_answers: int = 0
    """Answers that a token limit cut short."""
    cut_texts: int = 0
    """Texts that an embedding model read only the start of."""


@dataclass(frozen=True, slots=True)
class Scores:
    """Values by metric name. A metric that does not apply or that failed is absent, never 0."""

    retrieval_metrics: Mapping[str, float] = field(default_factory=dict)
    """Scores of the final list."""
    generation_metrics: Mapping[str, float] = field(default_factory=dict)
    """Scores of the answer."""
    search_metrics: Mapping[str, float] = field(default_factory=dict)
    """Scores of the list before reranking, when a rerank stage ran."""


@dataclass(frozen=True, slots=True)
class Context:
    """A retrieved chunk of the final list."""

    text: str = ""
    """The text as the system returned it."""
    passage_ids: Sequence[str] = ()
    """The passages it was credited to."""


@dataclass(frozen=True, slots=True)
class ChunkCounts:
    """How the chunks of final lists were matched to passages."""

    total: int = 0
    """Chunks returned."""
    unmatched: int = 0
    """Chunks that belong to no known passage."""
    ambiguous: int = 0
    """Chunks whose text fits several passages equally well."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """How a list of chunks covers a question's quotes. A run of spaces counts as one character."""

    ranks: Sequence[int] = ()
    """For each quote, the rank at which half of it is covered, or 0."""
    covering: Sequence[int] = ()
    """The ranks of the chunks that cover some of a quote."""
    chunks: int = 0
    """Chunks in the list."""
    quoted_characters: int = 0
    """Characters in the quotes."""
    covered_characters: int = 0
    """Those of them that the chunks hold."""
    returned_characters: int = 0
    """Characters in the chunks."""


@dataclass(frozen=True, slots=True)
class Output:
    """What the system under test gave for one question."""

    answer: str | None = None
    """The raw answer. An empty one scores 0; an unset one means that the system gives no answers."""
    retrieved: Sequence[str] | None = None
    """The final list. Unset when the system shows none."""
    search: Sequence[str] | None = None
    """The list before reranking. Unset unless a rerank stage ran."""
    contexts: Sequence[Context] = ()
    """Texts of the final list. Results carry them only when asked for with include_contexts."""
    chunks: ChunkCounts | None = None
    """How the chunks were matched. Unset for recorded outputs, and where texts are scored and not
    ids."""
    latency_ms: float | None = None
    """Duration of the successful call to the system. Unset when unknown."""
    stage_latency_ms: Mapping[str, float] = field(default_factory=dict)
    """Duration of each stage, as the system reported it."""
    usage: Usage | None = None
    """What the system's models consumed. Unset when unknown."""
    retrieved_ranks: Sequence[int] = ()
    """The rank of each id of retrieved, where a chunk held several passages. Otherwise empty."""
    search_ranks: Sequence[int] = ()
    """The same for search."""
    search_evidence: Evidence = field(default_factory=lambda: Evidence())
    """How the list before reranking covered the quotes. For answer_found without quotes, its one rank
    is that of the first chunk with the answer."""
    unmatched_id: str = ""
    """The first chunk's own id, where no chunk of the final list matched a passage. Otherwise empty."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """One finding behind a model-based score."""

    metric: str = ""
    """The metric it belongs to."""
    claim: str = ""
    """The claim or passage that was judged. Empty when it was the whole answer."""
    value: float = 0.0
    """From 0 (rejected) to 1 (accepted)."""
    reason: str = ""
    """The judge's explanation."""


@dataclass(frozen=True, slots=True)
class KeyWords:
    """How an answer stands to the key words of its closest reference: the counts behind
    answer_match."""

    total: int = 0
    """The reference's content words that the question does not hold."""
    found: int = 0
    """Those of them that the answer holds."""
    other: int = 0
    """The answer's content words that neither the reference nor the question holds."""
    contradicted: bool = False
    """The answer has another number, the opposite polarity, or another choice."""
    in_sentence: bool = False
    """The reference is a sentence that repeats words of the question."""


@dataclass(frozen=True, slots=True)
class PairResult:
    """The outcome of one question."""

    position: int = 0
    """Place in the task, from 0. Without repeats, that is the place in the dataset."""
    question: Question = field(default_factory=lambda: Question())
    """The question and its ground truth."""
    output: Output | None = None
    """Unset when the system failed to reply."""
    metric: Scores = field(default_factory=lambda: Scores())
    """This pair's scores."""
    error: str = ""
    """Why there is no output."""
    metric_errors: Mapping[str, str] = field(default_factory=dict)
    """Metric name to the reason it failed on this pair."""
    verdicts: Sequence[Verdict] = ()
    """Findings of model-based metrics."""
    judge_usage: Usage | None = None
    """What model-based metrics consumed. Unset when none ran."""
    key_words: KeyWords | None = None
    """Unset without answer_match."""
    evidence: Evidence | None = None
    """How the final list covers the quotes. Unset without quotes, retrieved texts or a retrieval
    metric."""
    repeat: int = 0
    """Which asking of its question this is, from 0."""
    declined: bool = False
    """The answer is a refusal."""
    answer_characters: int | None = None
    """The length of the answer as a person reads it. Unset without an answer, and where it was not
    measured."""


@dataclass(frozen=True, slots=True)
class Task:
    """One evaluation and how far it has come."""

    id: str = ""
    """What the other RPCs take as task_id."""
    dataset_id: str = ""
    """The dataset as the request named it. Empty for recorded outputs."""
    status: Status = Status.UNSPECIFIED
    """Where it stands."""
    total: int = 0
    """Pairs to evaluate."""
    finished: int = 0
    """Pairs with a stored result, failed ones included."""
    failed: int = 0
    """Pairs on which the system or a metric failed."""
    phase: str = ""
    """What a running task is doing: "ingesting", "evaluating" or "cleaning". Otherwise empty."""
    passages: int = 0
    """Passages to ingest."""
    ingested: int = 0
    """Passages sent to the backend."""
    error: str = ""
    """Why the task failed or is partial."""
    cleanup_error: str = ""
    """Why its temporary knowledge base still exists. The delete is retried until it works."""
    interrupted: bool = False
    """The process that ran it is gone. ResumeEvaluation or a restarted server continues it."""
    name: str = ""
    """A label for people."""
    tenant: str = ""
    """Whose task it is."""
    kind: str = ""
    """"run" asks a system, "score" scores recorded outputs, "rescore" those of another task, and
    "import" holds an export."""
    backend: str = ""
    """The backend that is asked."""
    knowledge_base_id: str = ""
    """The template, or the knowledge base that is evaluated in place."""
    in_place: bool = False
    """Nothing is ingested or deleted."""
    chat_model_id: str = ""
    """The chat model in use, if any."""
    rerank_model_id: str = ""
    """The reranker in use, if any."""
    embedding_model_id: str = ""
    """The embedding model in use, if any."""
    concurrency: int = 0
    """Most pairs in flight."""
    source_task_id: str = ""
    """The task whose outputs were rescored or imported."""
    sequence: int = 0
    """The number of its latest event."""
    created_at: datetime | None = None
    """When it was accepted."""
    started_at: datetime | None = None
    """When it first ran."""
    finished_at: datetime | None = None
    """When it ended."""
    dataset_name: str = ""
    """The dataset's label for people."""
    sweep_id: str = ""
    """The sweep that it belongs to, if any."""
    backend_url: str = ""
    """The address of an HTTP system, with its secrets hidden."""
    tags: Sequence[str] = ()
    """Labels to find it by, such as "nightly" or "env=staging"."""
    commit: str = ""
    """The git commit of the system under test."""
    repeats: int = 0
    """How often each question is asked."""
    labelled_at: datetime | None = None
    """When its ground truth was given. Of two tasks that differ in it, the later one's counts. Unset
    for an import."""
    slowdown: str = ""
    """How calls to an overloaded system or model are being held back, in words. Otherwise empty."""


@dataclass(frozen=True, slots=True)
class Interval:
    """A 95% confidence interval."""

    low: float = 0.0
    """Lower end."""
    high: float = 0.0
    """Upper end."""
    standard_error: float | None = None
    """The mean's standard error, clustered by conversation. Unset for a task without conversations or
    repeats."""


@dataclass(frozen=True, slots=True)
class Latency:
    """Percentiles, by nearest rank, of the successful calls to the system."""

    p50_ms: float = 0.0
    """Median, in milliseconds."""
    p95_ms: float = 0.0
    """95th percentile, in milliseconds."""
    p99_ms: float = 0.0
    """99th percentile, in milliseconds."""


@dataclass(frozen=True, slots=True)
class UnstableQuestion:
    """A question whose outcome changes between repeats."""

    id: str = ""
    """The question's id."""
    question: str = ""
    """The question's text, cut if it is long."""
    stages: Mapping[str, int] = field(default_factory=dict)
    """Stage, as in Diagnosis, to its number of repeats."""


@dataclass(frozen=True, slots=True)
class Summary:
    """What stands behind a task's means."""

    intervals: Mapping[str, Interval] = field(default_factory=dict)
    """The interval of each mean, under the names of scored."""
    metric_failures: Mapping[str, int] = field(default_factory=dict)
    """Metric name to the number of pairs on which it failed."""
    latency: Latency | None = None
    """Unset until the task ends, and when no latency is known."""
    stage_latency_ms: Mapping[str, float] = field(default_factory=dict)
    """Mean duration of each stage that the system reported."""
    usage: Usage | None = None
    """What the system's models consumed for the questions. Unset when unknown."""
    judge_usage: Usage | None = None
    """What model-based metrics consumed. Unset when none ran."""
    chunks: ChunkCounts = field(default_factory=lambda: ChunkCounts())
    """How chunks were matched to passages."""
    warnings: Sequence[str] = ()
    """Reasons to doubt the figures, for people to read."""
    ingestion_usage: Usage | None = None
    """What the system's models consumed to index the corpus for this task. Unset when unknown."""
    lead_metrics: Sequence[str] = ()
    """The metrics that matter most, among those with a score so far."""
    unstable_count: int = 0
    """Questions whose outcome changes between repeats. Known once the task has ended."""
    unstable: Sequence[UnstableQuestion] = ()
    """The first 100 of them. DiagnoseEvaluation gives the ids of all."""


@dataclass(frozen=True, slots=True)
class Signature:
    """All that the scores depend on, besides the system. Scores compare only under equal signatures."""

    metrics: Sequence[str] = ()
    """Canonical metric names."""
    tokenizer: str = ""
    """Version of the rules that turn text into tokens and terms."""
    dictionary: str = ""
    """Hash of the user dictionary. Empty for none."""
    dataset: str = ""
    """Hash of the dataset. For recorded outputs, of their questions and ground truth."""
    judges: Mapping[str, str] = field(default_factory=dict)
    """Model-based metric to its model and prompt hash."""
    matcher: str = ""
    """Version of the rules that find quotes in chunks."""
    refusals: Sequence[str] = ()
    """The user's own phrases that mark a refusal, with the fallback answer."""
    corpus: str = ""
    """Hash of the dataset's passages. Empty when unknown."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A task with its results so far."""

    task: Task = field(default_factory=lambda: Task())
    """State and progress."""
    params: Params = field(default_factory=lambda: Params())
    """The parameters in use, defaults filled in."""
    metric: Scores = field(default_factory=lambda: Scores())
    """Means over the pairs that have each score."""
    scored: Mapping[str, int] = field(default_factory=dict)
    """The number of pairs behind each mean. Names of search_metrics start with "search."."""
    summary: Summary = field(default_factory=lambda: Summary())
    """Intervals, latency and cost."""
    signature: Signature = field(default_factory=lambda: Signature())
    """What the scores depend on."""


@dataclass(frozen=True, slots=True)
class Progress:
    """A task as it stood at one event."""

    status: Status = Status.UNSPECIFIED
    """Where it stood."""
    phase: str = ""
    """What it was doing, as in Task."""
    total: int = 0
    """Pairs to evaluate."""
    finished: int = 0
    """Pairs with a stored result, failed ones included."""
    failed: int = 0
    """Pairs on which the system or a metric failed."""
    passages: int = 0
    """Passages to ingest."""
    ingested: int = 0
    """Passages sent to the backend."""
    error: str = ""
    """Why the task failed or is partial."""
    interrupted: bool = False
    """On a heartbeat: the process that ran the task is gone."""
    slowdown: str = ""
    """How calls were being held back, as in Task."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """One candidate against the baseline, on the questions that both have."""

    verdict: str = ""
    """"better", "worse", "mixed", "cannot tell", "no clear difference" or "identical"."""
    headline: str = ""
    """The verdict with its reasons, for people to read."""
    baseline: Contender = field(default_factory=lambda: Contender())
    """The task that is compared against."""
    candidate: Contender = field(default_factory=lambda: Contender())
    """The task that is judged."""
    questions: int = 0
    """Questions that either task has."""
    left_out: LeftOut = field(default_factory=lambda: LeftOut())
    """Those of them that the lead metrics could not all use."""
    lead_metrics: Sequence[str] = ()
    """The metrics that decide the verdict and the regressions."""
    metrics: Mapping[str, MetricComparison] = field(default_factory=dict)
    """Under the names of Evaluation.scored. A metric that no pair has on both sides is absent."""
    slices: Sequence[Slice] = ()
    """By language, by tag, and by first and later turns."""
    slices_omitted: int = 0
    """Slices that did not fit in the response."""
    changes: Sequence[SettingChange] = ()
    """The settings that differ."""
    regression_count: int = 0
    """All questions that got worse, listed here or not."""
    regression_stages: Mapping[str, int] = field(default_factory=dict)
    """The number of questions that got worse, by the step that slipped."""
    regressions: Sequence[Regression] = ()
    """The questions that got worse, worst first, from regression_offset on and as many as fit."""
    changed_outputs: int = 0
    """Shared questions whose answer or lists differ. Where none do, those whose retrieved texts
    differ."""
    rescored: Sequence[str] = ()
    """The metrics that were computed again from both tasks' stored outputs, to give them one
    signature."""
    dataset_change: DatasetChange | None = None
    """How the candidate's test set differs from the baseline's. Unset when it does not."""
    declined: MetricComparison | None = None
    """The share of the answers that are refusals. "better" stands for fewer. Unset when neither task
    declines."""


@dataclass(frozen=True, slots=True)
class DatasetChange:
    """How two tasks' test sets differ. Tags play no part in it."""

    added: int = 0
    """Questions that only the candidate has."""
    removed: int = 0
    """Questions that only the baseline has."""
    reworded: int = 0
    """Questions with one id and two texts. They are left out."""
    corrected: int = 0
    """Shared questions with other references or labels. Both tasks are scored against the newer
    ones."""
    corpus_changed: bool | None = None
    """Unset when a task has no known corpus."""


@dataclass(frozen=True, slots=True)
class Contender:
    """One side of a comparison."""

    task_id: str = ""
    """The task's id."""
    name: str = ""
    """The task's label for people."""
    status: Status = Status.UNSPECIFIED
    """How the task ended."""
    latency: Latency | None = None
    """Unset when no latency is known."""
    usage: Usage | None = None
    """What the system's models consumed for the questions. Unset when unknown."""
    judge_usage: Usage | None = None
    """What model-based metrics consumed. Unset when none ran."""
    stages: Mapping[str, int] = field(default_factory=dict)
    """Stage to its number of pairs, as in Diagnosis."""
    answer_characters: int | None = None
    """The median length of its answers as a person reads them. Unset when it has none."""
    retrieved_characters: int | None = None
    """The mean amount of text that it retrieved for a question. Unset when it returned none."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Pairs that could not be compared, each under the first reason that holds."""

    missing: int = 0
    """One of the tasks has no result for the question."""
    backend_error: int = 0
    """The system failed to reply in one of the tasks."""
    metric_failed: int = 0
    """The metric failed in one of the tasks."""
    not_applicable: int = 0
    """The metric does not apply in one of the tasks."""


@dataclass(frozen=True, slots=True)
class MetricComparison:
    """One metric on the pairs that have it on both sides."""

    baseline: float = 0.0
    """The baseline's mean."""
    candidate: float = 0.0
    """The candidate's mean."""
    delta: float = 0.0
    """Candidate minus baseline."""
    ci_low: float = 0.0
    """Lower end of delta's paired 95% interval, widened by the same correction as p_value."""
    ci_high: float = 0.0
    """Upper end of that interval."""
    p_value: float = 0.0
    """Two-sided, and Holm-corrected across the candidates or, in a slice, across the slices. For a lead
    metric, also corrected for the other tests behind the verdict."""
    wins: int = 0
    """Pairs on which the candidate scores higher."""
    ties: int = 0
    """Pairs on which both score the same."""
    losses: int = 0
    """Pairs on which the candidate scores lower."""
    verdict: str = ""
    """"better", "worse", "cannot tell", "no clear difference", "identical", or "better where it did not
    fail"."""
    left_out: LeftOut = field(default_factory=lambda: LeftOut())
    """The pairs that this metric could not use."""
    reason: str = ""
    """Why the verdict is not what the figures alone suggest, as after a change of style. Otherwise
    empty."""


@dataclass(frozen=True, slots=True)
class Slice:
    """The questions of one language or with one tag."""

    name: str = ""
    """Such as "language=zh" or "topic=billing"."""
    questions: int = 0
    """Its questions that both tasks have."""
    metrics: Mapping[str, MetricComparison] = field(default_factory=dict)
    """As in Comparison."""
    against_total: Sequence[str] = ()
    """The metrics that clearly move here in a direction that the total does not show."""


@dataclass(frozen=True, slots=True)
class SettingChange:
    """A setting on which the two tasks differ. Long values are cut."""

    name: str = ""
    """A field of Params, or a model, the backend or the knowledge base."""
    baseline: str = ""
    """Empty when the baseline has none."""
    candidate: str = ""
    """Empty when the candidate has none."""


@dataclass(frozen=True, slots=True)
class Regression:
    """A question on which a lead metric fell, or on which only the candidate failed to reply."""

    id: str = ""
    """The question's id."""
    stage: str = ""
    """The step that slipped, under the name of its stage. The question need not fail there: see
    Case.stage."""
    baseline: Case | None = None
    """Unset after the first 500 of a response, or sooner when texts are long."""
    candidate: Case | None = None
    """Unset whenever baseline is."""


@dataclass(frozen=True, slots=True)
class Case:
    """What happened to one question in one task. Long texts and lists are cut."""

    id: str = ""
    """The question's id."""
    question: str = ""
    """The question's text."""
    reference: str = ""
    """Its first reference answer."""
    relevant: Sequence[str] = ()
    """Its relevant passages, those that were retrieved first."""
    stage: str = ""
    """The first stage that failed it, as in Diagnosis."""
    answer: str | None = None
    """Unset when the system gave none."""
    retrieved: Sequence[str] = ()
    """The top of the final list."""
    rank: int | None = None
    """The rank of the first relevant passage in the final list. Unset when it has none."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Its scores on the lead metrics."""
    error: str = ""
    """Why there is no output."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Where a task loses its questions."""

    stages: Mapping[str, int] = field(default_factory=dict)
    """The number of pairs that each stage was the first to fail: "backend_error",
    "not_found_by_search", "dropped_by_reranker", "ranked_low", "answered_unanswerable",
    "declined_with_evidence" and "answered_badly". The rest are "ok", or "not_judged" when they have
    nothing to be judged by."""
    worst: Sequence[Case] = ()
    """The failed questions with the lowest scores, worst first."""
    unstable_ids: Sequence[str] = ()
    """The questions whose stage changes between repeats, up to 10,000."""


@dataclass(frozen=True, slots=True)
class Limit:
    """A bound on one metric, or on each of a set."""

    metric: str = ""
    """A metric or a set, in any spelling. A slice may follow in brackets, as in "mrr[language=zh]"."""
    value: float = 0.0
    """From 0 to 1 for a score."""


@dataclass(frozen=True, slots=True)
class Check:
    """One limit, checked."""

    rule: str = ""
    """"min", "max" or "max-drop"."""
    metric: str = ""
    """The metric's canonical name, with its slice."""
    limit: float = 0.0
    """The limit's value."""
    result: str = ""
    """"passed", "failed" or "undecided"."""
    message: str = ""
    """The result with its reason, for people to read."""
    value: float | None = None
    """The task's mean. Unset when undecided."""
    baseline: float | None = None
    """The baseline's mean. Unset for a minimum or a maximum, and when undecided."""


@dataclass(frozen=True, slots=True)
class Gate:
    """Whether a task may pass."""

    result: str = ""
    """"undecided" if any check is, or else "failed" if any is, or else "passed"."""
    checks: Sequence[Check] = ()
    """The minimums, the maximums, then the drops."""
    junit: str = ""
    """The checks as JUnit XML."""


@dataclass(frozen=True, slots=True)
class Variation:
    """The values to try of one setting."""

    name: str = ""
    """A field of Params, or "chat_model", "rerank_model", "embedding_model" or "knowledge_base"."""
    values: Sequence[str] = ()
    """As text. The first value of every variation makes the baseline."""


@dataclass(frozen=True, slots=True)
class SweepEntry:
    """One task of a sweep, in its place in the ranking."""

    task_id: str = ""
    """The task's id."""
    setting: Mapping[str, str] = field(default_factory=dict)
    """The value that it has of each setting that varies."""
    score: float = 0.0
    """The mean of the metrics in ranked_by, with 0 for each pair that failed."""
    evaluation: Evaluation = field(default_factory=lambda: Evaluation())
    """The task and its results."""


@dataclass(frozen=True, slots=True)
class Sweep:
    """A task for each combination of some settings. They run one at a time, with or without a
    caller."""

    id: str = ""
    """What the other RPCs take as sweep_id."""
    status: Status = Status.UNSPECIFIED
    """Running while any task is unfinished, and succeeded when all did."""
    interrupted: bool = False
    """The process that ran it is gone. A restarted server continues it."""
    task_ids: Sequence[str] = ()
    """Its tasks, in the order in which they run."""
    ranked_by: Sequence[str] = ()
    """The metrics whose mean gives the ranking. Empty until all tasks have ended."""
    ranking: Sequence[SweepEntry] = ()
    """Best first. Empty until all tasks have ended."""
    comparisons: Sequence[Comparison] = ()
    """Each task with scores against the first such, with up to 100 regressions."""


@dataclass(frozen=True, slots=True)
class WatchEvaluationResponse:
    """One event of a task."""

    sequence: int = 0
    """Rises with each stored event, possibly with gaps."""
    kind: EventKind = EventKind.UNSPECIFIED
    """What the event tells."""
    progress: Progress = field(default_factory=lambda: Progress())
    """The task at this event."""
    pair: PairResult | None = None
    """The pair that was stored, without its contexts. Unset on other kinds of event."""
    metric: Scores = field(default_factory=lambda: Scores())
    """Running means at this event."""
    scored: Mapping[str, int] = field(default_factory=dict)
    """The number of pairs behind each running mean."""


@dataclass(frozen=True, slots=True)
class RecordedOutput:
    """A question with what a system gave for it."""

    question: Question = field(default_factory=lambda: Question())
    """The question and its ground truth. Only its id is required."""
    output: Output = field(default_factory=lambda: Output())
    """What the system gave."""
    repeat: int = 0
    """Which asking of its question this is, from 0. Outputs that share an id differ in this."""


@dataclass(frozen=True, slots=True)
class Overview:
    """What a page shows above its questions."""

    tasks: Sequence[TaskOverview] = ()
    """In the order of the request."""
    comparisons: Sequence[Comparison] = ()
    """One for each candidate, without its list of regressions."""
    metrics: Sequence[str] = ()
    """The metrics to show, the leads first."""
    lead_metrics: Sequence[str] = ()
    """The metrics that questions are ranked by."""
    setup: Sequence[SettingRow] = ()
    """Settings, latency and cost. Of several tasks, only the settings that differ."""
    labelled_task_id: str = ""
    """The task with the newest ground truth, which is the one to correct."""


@dataclass(frozen=True, slots=True)
class TaskOverview:
    """One task of an overview."""

    evaluation: Evaluation = field(default_factory=lambda: Evaluation())
    """The task and its means."""
    stages: Mapping[str, int] = field(default_factory=dict)
    """Stage to its number of pairs, as in Diagnosis."""
    histograms: Mapping[str, Histogram] = field(default_factory=dict)
    """How each lead metric is spread."""
    unstable: int = 0
    """Questions whose stage changes between repeats."""
    slices: Sequence[str] = ()
    """The names that ListQuestionsRequest.slice takes. Empty for a baseline."""
    slice_means: Sequence[SliceMean] = ()
    """For a task on its own, each lead metric in each slice."""
    slice_changes: Sequence[SliceMetric] = ()
    """For a candidate, the parts of Comparison.slices that are worth showing."""
    hidden_losses: Sequence[SliceMetric] = ()
    """Those of them that fell although the total did not, heaviest first."""
    minor_metrics: Sequence[str] = ()
    """For a candidate, the metrics that tell nothing that the leads do not."""


@dataclass(frozen=True, slots=True)
class Histogram:
    """The spread of a score."""

    counts: Sequence[int] = ()
    """The number of questions in each tenth of the scale."""


@dataclass(frozen=True, slots=True)
class SliceMean:
    """One metric in one slice of one task."""

    slice: str = ""
    """As in Slice.name."""
    metric: str = ""
    """The metric's name."""
    mean: float = 0.0
    """Its mean."""
    interval: Interval = field(default_factory=lambda: Interval())
    """The mean's interval."""
    questions: int = 0
    """The questions behind it."""


@dataclass(frozen=True, slots=True)
class SliceMetric:
    """Names one metric of one slice of a comparison."""

    slice: str = ""
    """As in Slice.name."""
    metric: str = ""
    """The metric's name."""


@dataclass(frozen=True, slots=True)
class SettingRow:
    """One setting or cost of all tasks."""

    name: str = ""
    """What it is."""
    values: Sequence[str] = ()
    """One for each task, empty where it has none."""


@dataclass(frozen=True, slots=True)
class QuestionRow:
    """A question in a list."""

    id: str = ""
    """The question's id."""
    text: str = ""
    """Its text, cut if it is long."""
    stages: Sequence[str] = ()
    """The stage of each repeat, in the task or the candidate. Empty if that has no result for it."""
    baseline_stages: Sequence[str] = ()
    """The same in the baseline."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Its scores on the lead metrics, averaged over its repeats."""
    changes: Mapping[str, float] = field(default_factory=dict)
    """Candidate minus baseline."""
    outcome: str = ""
    """"worse", "better" or empty."""
    slip: str = ""
    """If it got worse, the step that slipped, as in Regression.stage."""


@dataclass(frozen=True, slots=True)
class ChunkView:
    """A retrieved chunk, as a page shows it."""

    rank: int = 0
    """Its place in the list, from 1."""
    text: str = ""
    """Empty if the system gave only an id. Cut if it is very long."""
    passage_ids: Sequence[str] = ()
    """The passages it was credited to."""
    relevant: bool = False
    """It holds some of a quote or, where retrieval is scored by passage, is of a relevant one."""


@dataclass(frozen=True, slots=True)
class MissedPassage:
    """A relevant passage that the final list lacks."""

    id: str = ""
    """The passage's id."""
    text: str = ""
    """Empty without a stored corpus. Cut if it is very long."""
    search_rank: int = 0
    """Its rank before reranking, or 0."""


@dataclass(frozen=True, slots=True)
class PairView:
    """One asking of a question, as a page shows it."""

    repeat: int = 0
    """Which asking of its question this is, from 0."""
    stage: str = ""
    """The first stage that failed it, as in Diagnosis."""
    answer: str | None = None
    """Without its reasoning. Unset when the system gave none."""
    declined: bool = False
    """The answer is a refusal."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Under the names of Evaluation.scored, to four decimals."""
    has_list: bool = False
    """The system shows a final list, be it an empty one."""
    chunks: Sequence[ChunkView] = ()
    """Up to 100 chunks with a text, and of those without one the first 20 and the relevant ones."""
    unlisted: int = 0
    """Chunks that are not among those."""
    missed: Sequence[MissedPassage] = ()
    """The first 10 relevant passages that were missed."""
    more_missed: int = 0
    """Further passages that were missed."""
    quote_ranks: Sequence[int] = ()
    """As in Evidence.ranks. Empty unless retrieval is scored by quotes."""
    errors: Sequence[str] = ()
    """Why the system or a metric failed."""
    verdicts: Sequence[Verdict] = ()
    """Findings of model-based metrics."""


@dataclass(frozen=True, slots=True)
class QuestionDetail:
    """All about one question."""

    question: Question = field(default_factory=lambda: Question())
    """With the ground truth that it is scored against."""
    pairs: Sequence[PairView] = ()
    """Each repeat in the task or the candidate."""
    baseline_pairs: Sequence[PairView] = ()
    """Each repeat in the baseline."""


@dataclass(frozen=True, slots=True)
class Correction:
    """A question whose ground truth was corrected."""

    question: Question = field(default_factory=lambda: Question())
    """As it is after all corrections."""
    corrected_at: datetime | None = None
    """When it was last changed."""
    dataset_id: str = ""
    """The version of the dataset that it went into. Empty until it is applied."""
