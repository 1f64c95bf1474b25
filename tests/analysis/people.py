"""Public answers that people marked, and changes of style and substance planted on public questions."""

import json
import random
import re
from itertools import combinations
from statistics import fmean

from scipy import stats

from evaluation_server.matching.refusals import declines
from evaluation_server.matching.visible import visible_text
from tests.analysis.recorded import score

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def recorded(number, question, references, answer, contexts=()):
    return {
        "question": {"id": str(number), "text": question, "references": references},
        "output": {"answer": answer, "contexts": [{"text": text} for text in contexts]},
    }


def values(client, task_id, metric):
    return [pair.metric.generation_metrics.get(metric) for pair in client.handle(task_id).pairs()]


def evouna(client, folder):
    """Cohen's kappa for single answers, and the people's verdict with ours for each pair of systems."""
    rows = json.loads((folder / "evouna" / "NQ.json").read_text("utf-8"))
    rows = [row for row in rows if not row["improper"] and None not in (row[f"judge_{s}"] for s in SYSTEMS)]
    marks = {system: [int(row[f"judge_{system}"]) for row in rows] for system in SYSTEMS}
    tasks = {
        system: score(
            client,
            [
                recorded(
                    at, row["question"], row["golden_answer"].split("/"), str(row[f"answer_{system}"] or "")
                )
                for at, row in enumerate(rows)
            ],
        )
        for system in SYSTEMS
    }
    ours = [
        (value or 0) >= 0.3 for system in SYSTEMS for value in values(client, tasks[system], "answer_match")
    ]
    theirs = [mark for system in SYSTEMS for mark in marks[system]]
    chance = fmean(ours) * fmean(theirs) + (1 - fmean(ours)) * (1 - fmean(theirs))
    kappa = (fmean(a == b for a, b in zip(ours, theirs, strict=True)) - chance) / (1 - chance)
    verdicts = {}
    for first, second in combinations(SYSTEMS, 2):
        test = stats.ttest_rel(marks[second], marks[first])
        people = "no clear difference" if test.pvalue >= 0.05 else "better" if test.statistic > 0 else "worse"
        verdicts[first, second] = (
            people,
            client.compare(tasks[first], tasks[second], regression_limit=1)[0].verdict,
        )
    return kappa, verdicts


def mtrag(client, folder):
    """Spearman's rho of answer_match with completeness, and of grounding with faithfulness."""
    file = json.loads((folder / "mtrag" / "reference_subset_with_human_evaluations.json").read_text("utf-8"))
    tasks = {task["task_id"]: task for task in file["tasks"]}
    texts = {document["document_id"]: document["text"] for document in file["documents"]}
    rows = [
        recorded(
            at,
            task["input"][-1]["text"],
            [task["targets"][0]["text"]],
            rated["model_response"],
            [texts[one["document_id"]] for one in task["contexts"]],
        )
        for at, rated in enumerate(file["evaluations"])
        for task in [tasks[rated["task_id"]]]
    ]
    task_id = score(client, rows, metrics=["answer_match", "grounding"])

    def rho(metric, rating, left_out):
        pairs = [
            (value, fmean(float(one["value"]) for one in rated["annotations"][rating].values()))
            for value, rated in zip(values(client, task_id, metric), file["evaluations"], strict=True)
            if value is not None and rated["model_id"] != left_out
        ]
        return stats.spearmanr(pairs).statistic

    return rho("answer_match", "completeness", "reference"), rho("grounding", "faithfulness", None)


PADDING = {
    "en": "Good question! I went through the material that was shared with me. {} This is my reading "
    "of several related sections, although details may vary, so do check the original before you rely on it.",
    "zh": "这是一个很好的问题！我仔细查阅了相关材料。{}"
    "以上是我对几个章节的理解，细节可能有所不同，建议核对原文后再使用。",
}
DECLINED = {"en": "I could not find that in the documents.", "zh": "抱歉，资料中没有找到相关内容。"}
STYLES = {
    "plain": lambda language, fact, sentence: sentence,
    "padded": lambda language, fact, sentence: PADDING[language].format(sentence),
    "terse": lambda language, fact, sentence: fact,
    "cited": lambda language, fact, sentence: f"{sentence} [1][2]",
}


def xquad(folder, language):
    """Each question with its answer, and the sentence that holds it."""
    found = []
    for article in json.loads((folder / "xquad" / f"xquad.{language}.json").read_text("utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            sentences = re.split(r"(?<=[。！？])|(?<=[a-z)][.!?]) ", paragraph["context"])
            for asked in paragraph["qas"]:
                fact = asked["answers"][0]["text"]
                if sentence := next((one for one in sentences if fact in one), None):
                    found.append((asked["question"], fact, sentence.strip()))
    return found


def planted(questions, language, long_references, style, fault=None):
    """With a fault, a third of the answers are "declined", or are "wrong" by another question's fact."""
    rng, rows = random.Random(0), []
    for at, (question, fact, sentence) in enumerate(questions):
        reference = sentence if long_references else fact
        if fault == "declined" and at % 3 == 0:
            fact = sentence = DECLINED[language]
        elif fault == "wrong" and at % 3 == 0:
            other = rng.choice(questions)[1]
            fact, sentence = other, sentence.replace(fact, other)
        rows.append(recorded(at, question, [reference], STYLES[style](language, fact, sentence)))
    return rows


def refusals(folder):
    """Whether each text is taken for a refusal, by MTRAG's labels and for EVOUNA's right answers."""
    texts = {}
    for task in map(json.loads, (folder / "mtrag/un_reference.jsonl").read_text("utf-8").splitlines()):
        texts.setdefault(task["answerability"][0], []).append(task["targets"][0]["text"])
    rows = json.loads((folder / "evouna" / "NQ.json").read_text("utf-8"))
    texts["right"] = [
        str(row[f"answer_{one}"]) for row in rows for one in SYSTEMS if row[f"judge_{one}"] is True
    ]
    return {label: [declines(visible_text(text)) for text in some] for label, some in texts.items()}
