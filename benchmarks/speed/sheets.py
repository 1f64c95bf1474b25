"""Sheets as teams keep them: a question, its reference, a chatty answer and five retrieved texts a row."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import texts

_SENTENCE = re.compile(r"[^.。]{15,}[.。]")
_OPENINGS = {"English": "According to the **documents**, ", "Chinese": "根据**资料**，"}


def rows(count: int, seed: int = 0) -> Iterator[dict]:
    """In ragas's columns, half in each language. The seed draws only the outputs."""
    rng = random.Random(seed)
    pools = {
        language: [
            (text[:500], found)
            for text in texts.passages(language)
            if (found := _SENTENCE.findall(text[:500]))
        ]
        for language in _OPENINGS
    }
    for number in range(count):
        language = list(_OPENINGS)[number % 2]
        turn, index = divmod(number // 2, len(pool := pools[language]))
        passage, sentences = pool[index]
        fact = sentences[turn % len(sentences)].strip()
        contexts = [text for text, _ in rng.sample(pool, 6)]
        contexts[min(int(rng.expovariate(0.5)), 5)] = passage
        said = fact if rng.random() < 0.7 else rng.choice(rng.choice(pool)[1]).strip()
        yield {
            "user_input": f"{number}: {sentences[0][:40].strip()}?",
            "reference": fact,
            "reference_contexts": [passage],
            "retrieved_contexts": contexts[:5],
            "response": f"{_OPENINGS[language]}{said} [{rng.randint(1, 5)}]",
        }


def write(path: Path, count: int, seed: int = 0) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(count, seed))
    return path
