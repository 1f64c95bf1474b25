"""The real service on a private socket inside the test's process, which starts much faster than a server."""

import tomllib
from contextlib import contextmanager

import pytest

from evaluation_server.app.embedded import embedded_service
from evaluation_server.config.settings import Settings
from ragmeter import Client, EventKind, RagmeterError
from tests.support.backend import numbered_dataset


@contextmanager
def running_service(data_dir, toml=""):
    with embedded_service(Settings(data_dir=data_dir, **tomllib.loads(toml))) as address:
        client = Client(address, api_key="")
        client.address = address
        with client:
            yield client


def start_numbered(client, size, **request):
    return client.start(client.upload(*numbered_dataset(size)).id, **request)


def pair_events(events):
    return [event for event in events if event.kind is EventKind.PAIR]


def refusal(call, *args, **kwargs):
    with pytest.raises(RagmeterError) as raised:
        call(*args, **kwargs)
    return raised.value
