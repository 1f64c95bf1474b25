"""The code samples of README.md and docs/, so that tests run them as the pages print them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]

_BLOCK_OR_HEADING = re.compile(
    r"^```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$|^(?P<level>#+) (?P<title>.+)$", re.MULTILINE
)


class Sample(NamedTuple):
    language: str
    text: str


def samples(page, heading=None, replacing=None):
    """The fenced blocks of a page such as "docs/api.md", or of one section with its subsections.

    `replacing` maps what the page prints, such as an address, to what the test uses.
    """
    found, level = [], None if heading else 0
    for match in _BLOCK_OR_HEADING.finditer((ROOT / page).read_text(encoding="utf-8")):
        if match["title"] is None:
            if level is not None:
                found.append(Sample(match["language"], _replaced(match["text"], replacing or {})))
        elif level is None and match["title"] == heading:
            level = len(match["level"])
        elif level and len(match["level"]) <= level:
            break
    assert found, f"{page} has no samples under {heading!r}"
    return found


def code(page, language, heading=None, replacing=None):
    """The texts of the samples in one language."""
    texts = [sample.text for sample in samples(page, heading, replacing) if sample.language == language]
    assert texts, f"{page} has no {language} samples under {heading!r}"
    return texts


def _replaced(text, replacing):
    for printed, real in replacing.items():
        text = text.replace(printed, str(real))
    return text
