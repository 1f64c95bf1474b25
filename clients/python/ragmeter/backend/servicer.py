"""The four backend services as one class."""

from typing import Any

import grpc

from ragmeter.backend.v1 import knowledge_base_pb2_grpc, knowledge_pb2_grpc, model_pb2_grpc, session_pb2_grpc
from ragmeter.metadata import TENANT_KEY


class BackendServicer(
    knowledge_base_pb2_grpc.KnowledgeBaseServiceServicer,
    knowledge_pb2_grpc.KnowledgeServiceServicer,
    session_pb2_grpc.SessionServiceServicer,
    model_pb2_grpc.ModelServiceServicer,
):
    """Override the RPCs that the backend has with `async def` methods; the rest are UNIMPLEMENTED."""

    def add_to(self, server: grpc.aio.Server) -> None:
        knowledge_base_pb2_grpc.add_KnowledgeBaseServiceServicer_to_server(self, server)
        knowledge_pb2_grpc.add_KnowledgeServiceServicer_to_server(self, server)
        session_pb2_grpc.add_SessionServiceServicer_to_server(self, server)
        model_pb2_grpc.add_ModelServiceServicer_to_server(self, server)

    async def close(self) -> None:
        """Called once the server has stopped."""


def tenant_of(context: "grpc.aio.ServicerContext[Any, Any]") -> str:
    return next((str(value) for key, value in context.invocation_metadata() or () if key == TENANT_KEY), "")
