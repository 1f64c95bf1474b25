"""The models of a WeKnora workspace."""

from msgspec import Struct

from evaluation_server.systems.weknora.api import Api
from ragmeter.backend.v1 import model_pb2

_TYPES = {
    "Embedding": model_pb2.MODEL_TYPE_EMBEDDING,
    "Rerank": model_pb2.MODEL_TYPE_RERANK,
    "KnowledgeQA": model_pb2.MODEL_TYPE_CHAT,
}


class _Model(Struct):
    id: str
    name: str
    type: str
    status: str
    is_default: bool = False
    created_at: str = ""


async def list_models(api: Api) -> list[model_pb2.Model]:
    """The usable ones, oldest first: WeKnora's own order is undefined, and the first may be chosen."""
    models = sorted(await api.many(_Model, "GET", "models"), key=lambda model: (model.created_at, model.id))
    return [
        model_pb2.Model(
            id=model.id, type=_TYPES[model.type], is_default=model.is_default, revision=model.name
        )
        for model in models
        if model.type in _TYPES and model.status == "active"
    ]
