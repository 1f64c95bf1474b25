"""API keys. Only their hashes are stored; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import re
import secrets

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, insert, select, update

from evaluation_server.domain.errors import InvalidInput, NotFound
from evaluation_server.domain.store import ApiKey
from evaluation_server.domain.task import now
from evaluation_server.store.database import Repository, reads, writes
from evaluation_server.store.schema import api_keys

# The tenant travels to backends in gRPC metadata.
_TENANT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")

_decode = json.Decoder(ApiKey).decode


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class KeyTable(Repository):
    @writes
    def create(self, db: Connection, tenant: str) -> str:
        if not _TENANT.fullmatch(tenant):
            raise InvalidInput(
                f"{tenant!r} cannot name a tenant. Use up to 64 ASCII letters, digits, dots, hyphens and "
                "underscores, starting with a letter or digit."
            )
        record = ApiKey(secrets.token_hex(4), tenant, now())
        key = f"rgm_{record.id}_{secrets.token_hex(32)}"
        db.execute(insert(api_keys), {"id": record.id, "digest": _digest(key), "body": json.encode(record)})
        return key

    @reads
    def all(self, db: Connection) -> list[ApiKey]:
        return sorted(map(_decode, db.scalars(select(api_keys.c.body))), key=lambda key: key.created_at)

    @writes
    def revoke(self, db: Connection, key_or_id: str) -> None:
        chosen = (api_keys.c.id == key_or_id) | (api_keys.c.digest == _digest(key_or_id))
        body = db.scalar(select(api_keys.c.body).where(chosen))
        if body is None:
            raise NotFound("There is no such key. `ragmeter keys list` shows their ids.")
        record = _decode(body)
        revoked = replace(record, revoked_at=record.revoked_at or now())
        db.execute(update(api_keys).where(chosen).values(body=json.encode(revoked)))

    @reads
    def tenant_of(self, db: Connection, key: str) -> str | None:
        body = db.scalar(select(api_keys.c.body).where(api_keys.c.digest == _digest(key)))
        record = _decode(body) if body else None
        return record.tenant if record and record.revoked_at is None else None

    @reads
    def ever_created(self, db: Connection) -> bool:
        return db.scalar(select(api_keys.c.id).limit(1)) is not None
