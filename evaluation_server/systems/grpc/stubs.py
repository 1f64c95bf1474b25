"""Channels and stubs for one backend."""

import grpc

from evaluation_server.config.connections import GrpcBackend
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.secrets import Secrets
from evaluation_server.systems.grpc.direct import DirectSessions
from ragmeter.backend.v1.knowledge_base_pb2_grpc import KnowledgeBaseServiceStub
from ragmeter.backend.v1.knowledge_pb2_grpc import KnowledgeServiceStub
from ragmeter.backend.v1.model_pb2_grpc import ModelServiceStub
from ragmeter.backend.v1.session_pb2_grpc import SessionServiceStub
from ragmeter.connection import authorization, credentials_for, open_aio_channel, open_channel
from ragmeter.metadata import TENANT_KEY


class Stubs:
    def __init__(
        self, config: GrpcBackend, message_bytes: int, sessions: DirectSessions | None = None
    ) -> None:
        self.secrets = Secrets()
        self._config = config
        self._options = (("grpc.max_receive_message_length", message_bytes),)
        self._channels: dict[str, grpc.aio.Channel] = {}
        try:
            self._key = authorization(self.secrets.reveal(config.api_key) if config.api_key else None)
            self.knowledge_bases = KnowledgeBaseServiceStub(self._channel(config.knowledge_base_address))
            self.knowledge = KnowledgeServiceStub(self._channel(config.knowledge_address))
            self.sessions = sessions or SessionServiceStub(self._channel(config.session_address))
            self.models = ModelServiceStub(self._channel(config.model_address))
        except (OSError, ValueError) as error:
            raise InvalidInput(
                f"The settings of the backend at {config.address} cannot work: {error}."
            ) from None

    def metadata(self, tenant: str) -> tuple[tuple[str, str], ...]:
        return ((TENANT_KEY, tenant), *self._key)

    def ingestion_channel(self) -> grpc.Channel:
        """A blocking one, as send_stream needs. The caller closes it."""
        address = self._config.knowledge_address or self._config.address
        return open_channel(address, credentials_for(address, self._config.security), self._options)

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    def _channel(self, own_address: str) -> grpc.aio.Channel:
        address = own_address or self._config.address
        if address not in self._channels:
            credentials = credentials_for(address, self._config.security)
            self._channels[address] = open_aio_channel(address, credentials, self._options)
        return self._channels[address]
