"""Recorded outputs with known ranks and answers."""

REFERENCE = {"en": "the parcel arrives on Monday", "zh": "包裹星期一送到"}
WRONG = {"en": "no idea", "zh": "不知道"}


def row(number, rank=1, language="en", right=True, tags=None, **output):
    """The relevant passage is at `rank`, or absent for None."""
    retrieved = [f"other-{at}" for at in range(1, 9)]
    if rank:
        retrieved[rank - 1] = f"gold-{number}"
    text = (
        f"When does parcel {number} arrive?"
        if language == "en"
        else f"DHL Express 的包裹 {number} 何时送到？"
    )
    question = {
        "id": f"{language}-{number}",
        "text": text,
        "references": [REFERENCE[language]],
        "relevant": {f"gold-{number}": 1},
        "tags": tags or {},
    }
    answer = (REFERENCE if right else WRONG)[language]
    return {"question": question, "output": {"retrieved": retrieved, "answer": answer, **output}}


def planted():
    """A baseline, and a candidate that helps 160 English questions and loses 30 of 40 Chinese ones."""
    chinese = [row(n, language="zh") for n in range(40)]
    lost = [row(n, None, "zh", right=False) for n in range(30)]
    english = [row(n, 4, right=n % 2 == 0) for n in range(160)]
    return english + chinese, [row(n) for n in range(160)] + lost + chinese[30:]


def score(client, rows, **options):
    return client.score(rows, **options).wait().task.id


def compared(client, baseline, candidate, **options):
    [comparison] = client.compare(score(client, baseline, **options), score(client, candidate, **options))
    return comparison
