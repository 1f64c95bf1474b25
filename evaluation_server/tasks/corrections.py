"""Corrects the ground truth of a dataset, and makes the corrections into its next version."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from evaluation_server.analysis.alignment import has_same_truth, new_passages, newest_first
from evaluation_server.config.limits import Limits
from evaluation_server.domain.dataset import DatasetInfo, Question, Turn, id_of_hash
from evaluation_server.domain.errors import Conflict, InvalidInput, LimitExceeded
from evaluation_server.domain.review import Correction, Edit
from evaluation_server.domain.store import Store
from evaluation_server.domain.task import Task, now
from evaluation_server.run.pages import pair_pages
from evaluation_server.support.sequences import slices
from evaluation_server.support.text import clip
from evaluation_server.tasks.browsing import Browser, Selection
from evaluation_server.tasks.datasets import UploadPart
from evaluation_server.tasks.finding import dataset_label, first_tasks
from evaluation_server.tasks.intake import DatasetIntake
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.submit import Admission, RescoreRequest

_LARGEST_QUESTION = 2**20
_ALL = 2**31


class Applied(NamedTuple):
    dataset: DatasetInfo
    tasks: list[Task]


class Corrector:
    """Corrections belong to a version of a dataset, which its hash names. It need not be a stored one."""

    def __init__(
        self, store: Store, limits: Limits, control: Control, admission: Admission, browser: Browser
    ) -> None:
        self._store, self._limits, self._library = store, limits, control.library
        self._control, self._admission, self._browser = control, admission, browser

    async def correct(self, task: Task, question_id: str, edit: Edit) -> Correction | None:
        browsed = await self._browser.open(Selection(task.tenant, [task.id]))
        original = (await self._browser.detail(browsed, 0, question_id)).question
        if not all(map(str.strip, edit.add_references)):
            raise InvalidInput("A reference is empty. To have the system decline, set answerable to false.")
        if named := new_passages(original, Edit(add_relevant=edit.add_relevant).made_to(Question())):
            await self._check_passages(task, named)

        def change(earlier: Correction | None) -> Correction | None:
            before = earlier.question if earlier and not edit.revert else original
            question = self._checked(before, edit.made_to(before))
            if has_same_truth(question, original):
                return None
            return earlier if earlier and earlier.question == question else Correction(question, now())

        return await self._store.corrections.update(
            task.tenant, task.spec.signature.dataset, question_id, change
        )

    async def apply(self, tenant: str, task_ids: Sequence[str], all_tasks: bool) -> Applied:
        if not task_ids:
            raise InvalidInput("Give the task_ids to rescore.")
        tasks = {one.id: one for one in [await self._control.get(tenant, name) for name in task_ids]}
        if unready := [task.id for task in tasks.values() if not _can_be_rescored(task)]:
            raise Conflict(f"Task {unready[0]} has not ended with outputs. Let it finish, or resume it.")
        newest = tasks[newest_first(await self._control.describe(list(tasks.values())))[0].task.id]
        version = newest.spec.signature.dataset
        corrections = await self._corrections(tenant, version)
        if not corrections:
            raise Conflict(f"The dataset of task {newest.id} has no corrections. Correct a question first.")
        alike = await first_tasks(
            self._store.tasks, tenant, lambda one: one.spec.signature.dataset == version, _ALL
        )
        if all_tasks:
            tasks |= {one.id: one for one in alike if _can_be_rescored(one) and one.spec.kind != "import"}
        await self._admission.check_room(tenant, len(tasks))
        dataset = await self._next_version(newest, alike, corrections)
        rescores = {}
        # Oldest first, so that the rescores are in the order of their tasks.
        for task in sorted(tasks.values(), key=lambda one: one.created_at):
            request = RescoreRequest(dataset_id=dataset.id, request_id=f"{task.id} against {dataset.id}")
            rescores[task.id] = await self._admission.rescore(task, request)
        await self._store.corrections.note_applied(tenant, version, list(corrections.values()), dataset.id)
        return Applied(dataset, [rescores[name] for name in tasks])

    async def _corrections(self, tenant: str, version: str) -> dict[str, Correction]:
        found, after = dict[str, Correction](), ""
        while page := await self._store.corrections.page(tenant, version, after, 1000):
            found |= {one.question.id: one for one in page}
            after = page[-1].question.id
        return found

    async def _next_version(
        self, task: Task, alike: Sequence[Task], corrections: Mapping[str, Correction]
    ) -> DatasetInfo:
        tenant, signature = task.tenant, task.spec.signature
        earlier = await self._store.datasets.get(tenant, id_of_hash(signature.dataset))
        pages = (
            self._library.questions(tenant, earlier) if earlier else self._asked([task, *alike], corrections)
        )
        questions = [question async for page in pages for question in page]
        questions = await asyncio.to_thread(_corrected, questions, corrections)

        async def parts() -> AsyncIterator[UploadPart]:
            yield UploadPart(dataset_label(task.spec), bool(earlier and earlier.model_labelled))
            if earlier:
                async for passages in self._store.datasets.corpus(tenant, earlier.id).batches():
                    yield UploadPart(passages=passages)
            for some in slices(questions, 1000):
                yield UploadPart(questions=some)

        return await self._library.upload_version(tenant, parts(), earlier)

    async def _asked(
        self, tasks: Sequence[Task], corrected: Mapping[str, Correction]
    ) -> AsyncIterator[list[Question]]:
        """Without a stored dataset, the questions are the task's. Others are read only if it lacks one."""
        seen = set[str]()
        for task in tasks:
            async for page in pair_pages(self._store.pairs, task.id):
                new = {pair.question.id: pair.question for pair in page if pair.question.id not in seen}
                seen.update(new)
                yield list(new.values())
            if seen.issuperset(corrected):
                return

    async def _check_passages(self, task: Task, ids: set[str]) -> None:
        tenant, signature = task.tenant, task.spec.signature
        dataset = await self._store.datasets.get(tenant, id_of_hash(signature.dataset))
        if (
            dataset
            and dataset.passages
            and (absent := await self._library.absent_passages(tenant, signature, ids))
        ):
            raise InvalidInput(f"The corpus of task {task.id} has no passage {clip(min(absent), 80)!r}.")

    def _checked(self, before: Question, question: Question) -> Question:
        """What a dataset would refuse is refused now, so that the corrections can always be applied."""
        if question.quotes and not before.quotes and any(grade > 0 for grade in question.relevant.values()):
            raise InvalidInput(
                f"Question {question.id!r} is labelled by passage, and a quote would take the place of those "
                "labels. Mark a passage as relevant, or remove the relevant passages first."
            )
        if len(json.encode(question)) > _LARGEST_QUESTION:
            raise LimitExceeded(f"Question {question.id!r} would take over {_LARGEST_QUESTION:,} bytes.")
        DatasetIntake(self._limits, needs_texts=False).add_question(question)
        return question


def _can_be_rescored(task: Task) -> bool:
    return task.ended and task.totals.with_output > 0


def _corrected(questions: Sequence[Question], corrections: Mapping[str, Correction]) -> list[Question]:
    """Where a later turn's history holds a first reference that was corrected, it follows."""
    results, replies = [], dict[tuple[str, str, str], str]()
    for one in questions:
        new = corrections[one.id].question if one.id in corrections else one
        results.append(
            replace(
                one,
                references=new.references,
                relevant=new.relevant,
                quotes=new.quotes,
                answerable=new.answerable,
            )
        )
        if one.conversation and one.references and new.references and one.references[0] != new.references[0]:
            replies[one.conversation, one.text, one.references[0]] = new.references[0]
    for at, one in enumerate(results if replies else ()):
        history = [
            Turn(turn.role, replies.get((one.conversation, asked.content, turn.content), turn.content))
            for asked, turn in zip(one.history, one.history[1:], strict=False)
        ]
        results[at] = replace(one, history=(*one.history[:1], *history))
    return results
