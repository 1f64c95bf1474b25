"""Results as pages show them, and corrections to their ground truth. Field names match the API's."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from evaluation_server.domain.comparison import Comparison, Stage
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import Finding
from evaluation_server.domain.task import Interval


class Histogram(Struct, frozen=True):
    counts: list[int]


class SliceMean(Struct, frozen=True):
    slice: str
    metric: str
    mean: float
    interval: Interval
    questions: int


class SliceMetric(Struct, frozen=True):
    slice: str
    metric: str


class SettingRow(Struct, frozen=True):
    name: str
    values: tuple[str, ...]


class TaskOverview(Struct, frozen=True):
    evaluation: Evaluation
    stages: dict[Stage, int]
    histograms: dict[str, Histogram]
    unstable: int
    slices: list[str] = []
    slice_means: list[SliceMean] = []
    slice_changes: list[SliceMetric] = []
    hidden_losses: list[SliceMetric] = []
    minor_metrics: list[str] = []


class Overview(Struct, frozen=True):
    tasks: list[TaskOverview]
    comparisons: list[Comparison]
    metrics: list[str]
    lead_metrics: list[str]
    setup: list[SettingRow]
    labelled_task_id: str


class QuestionFilter(Struct, frozen=True):
    """Which questions to list, and in what order. What is empty asks for nothing."""

    search: str = ""
    outcome: str = ""
    stage: str = ""
    baseline_stage: str = ""
    slip: str = ""
    slice: str = ""
    order_by: str = ""
    descending: bool = False


class QuestionRow(Struct, omit_defaults=True, gc=False):
    id: str = ""
    text: str = ""
    stages: list[Stage] = []
    baseline_stages: list[Stage] = []
    scores: dict[str, float] = {}
    changes: dict[str, float] = {}
    outcome: str = ""
    slip: str = ""


class ChunkView(Struct, omit_defaults=True, gc=False):
    rank: int
    text: str = ""
    passage_ids: tuple[str, ...] = ()
    relevant: bool = False


class MissedPassage(Struct, omit_defaults=True, gc=False):
    id: str
    text: str = ""
    search_rank: int = 0


class PairView(Struct, omit_defaults=True, gc=False):
    stage: Stage
    repeat: int = 0
    answer: str | None = None
    declined: bool = False
    scores: dict[str, float] = {}
    has_list: bool = False
    chunks: list[ChunkView] = []
    unlisted: int = 0
    missed: list[MissedPassage] = []
    more_missed: int = 0
    quote_ranks: tuple[int, ...] = ()
    errors: list[str] = []
    verdicts: tuple[Finding, ...] = ()


class QuestionDetail(Struct, frozen=True):
    question: Question
    pairs: list[PairView]
    baseline_pairs: list[PairView]


class Correction(Struct, frozen=True):
    """Field names are the stored format."""

    question: Question
    corrected_at: datetime
    dataset_id: str = ""


class Edit(Struct, frozen=True):
    """Changes to a question's ground truth. Making them twice gives what making them once does."""

    add_references: tuple[str, ...] = ()
    remove_references: tuple[str, ...] = ()
    add_quotes: tuple[str, ...] = ()
    remove_quotes: tuple[str, ...] = ()
    add_relevant: tuple[str, ...] = ()
    remove_relevant: tuple[str, ...] = ()
    answerable: bool | None = None
    revert: bool = False

    def made_to(self, question: Question) -> Question:
        relevant = {
            name: grade for name, grade in question.relevant.items() if name not in self.remove_relevant
        }
        return replace(
            question,
            references=_edited(question.references, self.remove_references, self.add_references),
            quotes=_edited(question.quotes, self.remove_quotes, self.add_quotes),
            relevant=relevant | {name: max(relevant.get(name, 1), 1) for name in self.add_relevant},
            answerable=question.answerable if self.answerable is None else self.answerable,
        )


def _edited(texts: tuple[str, ...], removed: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    """What is added takes the place of what is removed, since the first reference has uses of its own."""
    place = next((at for at, text in enumerate(texts) if text in removed), len(texts))
    kept = [text for text in texts if text not in removed]
    new = [text for text in dict.fromkeys(map(str.strip, added)) if text not in kept]
    return *kept[:place], *new, *kept[place:]
