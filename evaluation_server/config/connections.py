"""Settings for gRPC connections, in and out."""

from typing import Literal, Self

from pydantic import FilePath, SecretStr, model_validator

from evaluation_server.config.base import BackendSection, Section
from ragmeter.connection import Tls


class KeyPair(Section):
    certificate: FilePath | None = None
    private_key: FilePath | None = None

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError("certificate and private_key go together")
        return self


class ServerTls(KeyPair):
    client_ca: FilePath | None = None
    behind_proxy: bool = False

    @model_validator(mode="after")
    def _has_own_certificate(self) -> Self:
        if self.client_ca and not self.certificate:
            raise ValueError("client_ca needs certificate and private_key")
        return self


class ClientTls(KeyPair):
    # Unset: on for any address beyond this machine, and whenever a file is named.
    tls: bool | None = None
    ca: FilePath | None = None

    @property
    def security(self) -> Tls | bool | None:
        named = self.tls is not False and (self.ca or self.certificate)
        return Tls(self.ca, self.certificate, self.private_key) if named else self.tls


class GrpcBackend(BackendSection, ClientTls):
    kind: Literal["grpc"] = "grpc"
    address: str
    knowledge_base_address: str = ""
    knowledge_address: str = ""
    session_address: str = ""
    model_address: str = ""
    api_key: SecretStr | None = None

    @property
    def location(self) -> str:
        return self.knowledge_base_address or self.address
