"""Says what a reply holds, and which settings would read the rest of it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from evaluation_server.support.secrets import public_url
from evaluation_server.support.text import excerpt
from evaluation_server.support.urls import is_url
from evaluation_server.systems.http.presets import PRESETS
from evaluation_server.systems.http.receiving import Received
from evaluation_server.systems.http.reply import Found, ReplyReader
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.reply import BadReply, usual_chunk

_ANSWER = re.compile("answer|response|reply|result|output|complet|text|content|token|delta|message|msg", re.I)
_NOT_THE_ANSWER = re.compile(
    "question|query|rewrit|input|prompt|reason|think|thought|status|progress|error|(^|[._])(id|type|event|model|role)$",
    re.I,
)
_LIST = re.compile("retriev|source|doc|chunk|passage|context|cit|ref|hit|match|result|node|evidence", re.I)
_NOT_THE_LIST = re.compile("choices|messages|history|suggest|follow|related|questions|steps", re.I)
_IDS = [
    re.compile(names, re.I)
    for names in (r"(doc|passage|document)\w*id$", "(id|key)$", "doc|source|file|ur[il]")
]
_TEXT = re.compile("text|content|body|snippet|passage|chunk|excerpt", re.I)
_MISSING_KEY = re.compile(r'"loc": ?\["body", ?"(\w+)"\]')
_DEEPEST = 6
_SHOWN_CHARACTERS = 60


class Survey(NamedTuple):
    # Lines for people.
    found: list[str]
    # What to add to the backend's section.
    settings: dict[str, Any]


def survey(config: HttpBackend, received: Received | None, failure: str) -> Survey:
    """`failure` is what went wrong with the question, if anything."""
    if received is None:
        return Survey([], _for_a_refusal(config, failure))
    reader, found = ReplyReader(config.completed()), Found({}, {})
    with suppress(BadReply):
        found = reader.find(received)
    lines = [f"a stream of {len(received.events):,} events"] if received.is_stream else []
    lines += [
        f"{stage} in `{excerpt(found.places[stage], _SHOWN_CHARACTERS)}`: {_shown(value, received)}"
        for stage, value in found.stages.items()
        if value is not None
    ]
    if config.preset or "there is an error" in failure:
        return Survey(lines, {})
    values = _values(received)
    settings = _suggested(config, found, values)
    lines += [
        f"unread, `{place}`: {_shown(values[place], received)}"
        for stage, place in settings.items()
        if stage in ("answer", "retrieved")
    ]
    return Survey(lines, settings)


def as_section(name: str, config: HttpBackend, settings: dict[str, Any]) -> str:
    """The settings as TOML: a whole section for a bare URL, and otherwise the lines to add to one."""
    if not settings:
        return ""
    if not is_url(name):
        return "\n".join([f"# under [backends.{name}]", *_as_toml(settings)])
    secrets = [] if name == config.url.get_secret_value() else ["# Put the URL's secrets back, as ${NAME}."]
    return "\n".join(["[backends.mine]", *secrets, *_as_toml({"url": config.location} | settings)])


def _for_a_refusal(config: HttpBackend, failure: str) -> dict[str, Any]:
    """From the address, or from the key that a FastAPI server says is missing."""
    if config.preset or "HTTP 4" not in failure:
        return {}
    url = public_url(config.url.get_secret_value()).rstrip("/")
    presets = [name for name, one in PRESETS.items() if url.endswith(one.root + one.path)]
    if presets := [name for name in presets if name != "ragflow"]:
        return {"preset": presets[-1]}
    keys = _MISSING_KEY.findall(failure)
    return {"body": {keys[0]: "{{messages}}" if keys[0] == "messages" else "{{question}}"}} if keys else {}


def _suggested(config: HttpBackend, found: Found, values: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if config.answer != "" and not isinstance(found.stages.get("answer"), str):
        texts = [place for place, value in values.items() if isinstance(value, str) and value.strip()]
        texts = [place for place in texts if not _NOT_THE_ANSWER.search(place)]
        if likely := [place for place in texts if _ANSWER.search(place) or " " in values[place].strip()]:
            settings["answer"] = max(likely, key=lambda one: (bool(_ANSWER.search(one)), len(values[one])))
    items = found.stages.get("retrieved")
    if config.retrieved != "" and not isinstance(items, list):
        lists = [place for place, value in values.items() if isinstance(value, list)]
        likely = [
            place
            for place in lists
            if not _NOT_THE_LIST.search(place) and (_LIST.search(place) or isinstance(values[place][0], dict))
        ]
        if likely:
            settings["retrieved"] = max(likely, key=lambda place: bool(_LIST.search(place)))
            items = values[settings["retrieved"]]
    if isinstance(items, list) and items and isinstance(items[0], dict):
        settings |= _chunk_settings(config, items[0])
    return settings


def _chunk_settings(config: HttpBackend, item: dict[str, Any]) -> dict[str, str]:
    leaves, settings = dict(_leaves(item)), {}
    texts = [place for place, value in leaves.items() if isinstance(value, str)]
    if config.chunk_text is None and usual_chunk(item).text is None:
        likely = [place for place in texts if _TEXT.search(place) or len(leaves[place].split()) > 5]
        if likely := [place for place in likely if not _IDS[1].search(place)]:
            settings["chunk_text"] = max(likely, key=lambda place: len(leaves[place]))
    if config.chunk_id is None and usual_chunk(item | {"text": ""}).id is None:
        scalars = [place for place, value in leaves.items() if type(value) in (str, int)]
        ids = (place for names in _IDS for place in scalars if names.search(place))
        if place := next((one for one in ids if one != settings.get("chunk_text")), None):
            settings["chunk_id"] = place
    return settings


def _values(received: Received) -> dict[str, Any]:
    """Each text and list of a reply by its expression. Those of a stream are joined, by the event's name."""
    if not received.is_stream:
        return dict(_leaves(received.document))
    joined: dict[str, list[Any]] = {}
    for event in received.events:
        data = event.fields.get(event.name)
        # An event's own key may hide the data under its name.
        is_under_name = isinstance(data, dict) and data.keys() == event.fields.keys() - {event.name}
        for place, value in _leaves({event.name: data} if is_under_name else event.fields):
            joined.setdefault(place, []).append(value)
    return {
        place: "".join(values) if all(isinstance(one, str) for one in values) else values[-1]
        for place, values in joined.items()
    }


def _leaves(node: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict) and depth < _DEEPEST:
        for key, value in node.items():
            step = (
                key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)
            )
            if step != "delta" or not place.endswith("choices[0]"):
                yield from _leaves(value, f"{place}.{step}" if place else step, depth + 1)
    elif isinstance(node, list) and node and re.search("choices$|candidates$|parts$", place):
        yield from _leaves(node[0], f"{place}[0]", depth + 1)
    elif node != []:
        yield place or "@", node


def _shown(value: Any, received: Received) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}" + (f", first {_shown(value[0], received)}" if value else "")
    return excerpt(received.quote(json.dumps(value, ensure_ascii=False)), 2 * _SHOWN_CHARACTERS)


def _as_toml(settings: dict[str, Any]) -> list[str]:
    def written(value: Any) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(_as_toml(value)) + " }"
        return json.dumps(value, ensure_ascii=False)

    return [f"{name} = {written(value)}" for name, value in settings.items()]
