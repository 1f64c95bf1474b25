"""Holds the Dify stand-in to Dify's OpenAPI file, which no package carries. Run it when the stand-in changes:

DIFY_OPENAPI=openapi_service.json pytest tests/systems/check_dify.py
"""

import json
import os
from pathlib import Path

import jsonschema

from tests.systems.test_presets import of, platform, play_dify_scripts  # noqa: F401


@of("dify")
async def test_the_dify_stand_in_and_its_requests_fit_the_openapi_file(platform):  # noqa: F811
    api = json.loads(Path(os.environ["DIFY_OPENAPI"]).read_text())

    def declared(schema):
        schema = api["components"]["schemas"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
        return schema.get("properties", {}) | {
            name: its for part in schema.get("allOf", ()) for name, its in declared(part).items()
        }

    def check(value, schema):
        """The file allows any other key, so each key is also looked up."""
        jsonschema.validate(value, schema | {"components": api["components"]})
        if isinstance(value, list):
            for item in value:
                check(item, schema["items"])
        elif isinstance(value, dict) and (known := declared(schema)):
            for name in value.keys() - {"data"} if "event" in value else value:
                check(value[name], known[name])

    await play_dify_scripts(platform)
    assert len({(call.method, call.path[:17]) for call in platform.calls}) == 5
    for call in platform.calls:
        path = (
            "/conversations/{conversation_id}" if call.method == "DELETE" else call.path.removeprefix("/v1")
        )
        operation = api["paths"][path][call.method.lower()]
        assert call.query.keys() <= {one["name"] for one in operation.get("parameters", ())}
        if call.body:
            check(call.body, operation["requestBody"]["content"]["application/json"]["schema"])
        else:
            check(
                platform.answer(call), operation["responses"]["200"]["content"]["application/json"]["schema"]
            )
    schemas = api["components"]["schemas"]["ChunkChatEvent"]["discriminator"]["mapping"]
    for sent in platform.sent:
        check(sent, {"$ref": schemas[sent["event"]]})
