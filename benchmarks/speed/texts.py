"""Real text from the public datasets: SciFact for English, CMRC 2018 for Chinese."""

import functools
import json

import rjieba

from tests.support.public_data import PUBLIC_DATA as DATA

PASSAGES = 2000


@functools.cache
def passages(language: str) -> list[str]:
    if language == "English":
        return [json.loads(line)["text"] for line in (DATA / "scifact/corpus.jsonl").open()]
    articles = json.loads((DATA / "cmrc2018/cmrc2018_dev.json").read_text())["data"]
    return [paragraph["context"] for article in articles for paragraph in article["paragraphs"]]


@functools.cache
def _long_passages(language: str) -> list[list[str]]:
    split = str.split if language == "English" else rjieba.cut
    return [words for words in map(split, passages(language)) if len(words) >= 180]


def pair(language: str, number: int) -> tuple[str, str]:
    """An answer and a reference of about 100 tokens, which share half of their text. None repeats soon."""
    sources, (length, space) = _long_passages(language), (88, " ") if language == "English" else (104, "")
    turn, index = divmod(number, len(sources))
    words = sources[index]
    start = turn % (len(words) - length * 3 // 2)
    later = start + length // 2
    return space.join(words[start : start + length]), space.join(words[later : later + length])


def mixed_pair(number: int) -> tuple[str, str]:
    return pair(("English", "Chinese")[number % 2], number // 2)


def ranking(number: int) -> list[int]:
    """Ten passages. The first relevant one, `number % PASSAGES`, is at some rank or just missed."""
    return [(number - number % 12 + rank) % PASSAGES for rank in range(10)]


def relevant(number: int) -> dict[str, int]:
    return {f"p{number % PASSAGES}": 2, f"p{(number + 3) % PASSAGES}": 1}
