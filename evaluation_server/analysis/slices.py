"""Groups questions by language, by tag, and by first and later turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from evaluation_server.domain.dataset import Question
from evaluation_server.matching.languages import TOLD_BY_WORDS, language_of

_LANGUAGE = "language"
_FEW_VALUES = 12
_MOST_SLICES = 100
_LONGEST_NAME = 200

Groups = dict[str, list[int]]
Tags = tuple[tuple[str, str], ...]


def tags_of(question: Question) -> Tags:
    """Its own tags, and whether it is a first or a later turn."""
    return tuple(({"turn": "later" if question.history else "first"} | question.tags).items())


def is_in_slice(question: Question, name: str) -> bool:
    """For a name such as language=zh. A tag named language counts as well as the language of the text."""
    key, _, value = (part.strip() for part in name.partition("="))
    if (key.removeprefix("tag:"), value) in tags_of(question) or (key, value) in question.tags.items():
        return True
    return key == _LANGUAGE and language_of(question.text) == value


def slices_of(labels: Iterable[tuple[int, str, Tags]]) -> Groups:
    """From each question's place, language and tags, each slice's name and places."""
    languages: Groups = defaultdict(list)
    tags: dict[str, Groups] = defaultdict(lambda: defaultdict(list))
    count = 0
    for place, language, own_tags in labels:
        count += 1
        if language:
            languages[language].append(place)
        for name, value in own_tags:
            tags[name][value].append(place)
    sure = {code: places for code, places in languages.items() if _is_sure(code, len(places), count)}
    told = count - sum(len(places) for code, places in languages.items() if code not in sure)
    by_language = {f"{_LANGUAGE}={code}": places for code, places in sure.items() if len(places) < told}
    by_tag = [one for name, values in tags.items() for one in _tag_slices(name, values, languages, count)]
    largest = sorted(by_tag, key=lambda one: (-len(one[1]), one[0]))[: _MOST_SLICES - len(by_language)]
    return dict(sorted(by_language.items()) + sorted(largest))


def _is_sure(language: str, questions: int, count: int) -> bool:
    """A language that is told by its words, in a question or two among many, is likely a wrong guess."""
    return language not in TOLD_BY_WORDS or questions >= max(2, count // 200)


def _tag_slices(name: str, values: Groups, languages: Groups, count: int) -> Iterator[tuple[str, list[int]]]:
    # Every slice makes the correction stricter, so a tag with many values gives only its large ones.
    smallest = 2 if len(values) <= _FEW_VALUES else max(5, count // 50)
    for value, places in values.items():
        if not value or len(name) + len(value) > _LONGEST_NAME or not smallest <= len(places) < count:
            continue
        if name != _LANGUAGE:
            yield f"{name}={value}", places
        elif places != languages.get(value):
            yield (f"tag:{name}={value}" if value in languages else f"{name}={value}"), places
