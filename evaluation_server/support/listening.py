"""gRPC servers, and sockets that only this user can reach."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.scratch import scratch_folder
from evaluation_server.support.statuses import ErrorInterceptor


def new_server(
    message_bytes: int, interceptors: Sequence[grpc.aio.ServerInterceptor] = ()
) -> grpc.aio.Server:
    options = (
        # Otherwise a second server binds the same port silently, and gets half of the calls.
        ("grpc.so_reuseport", 0),
        ("grpc.max_receive_message_length", message_bytes),
        ("grpc.keepalive_time_ms", 60_000),
        ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
        ("grpc.keepalive_permit_without_calls", 1),
    )
    return grpc.aio.server(interceptors=[*interceptors, ErrorInterceptor()], options=options)


@contextmanager
def private_socket(server: grpc.aio.Server) -> Iterator[str]:
    """Listens in a folder that only this user can enter."""
    with scratch_folder() as folder:
        address = f"unix:{folder}/sock"
        try:
            server.add_insecure_port(address)
        except RuntimeError:
            raise InvalidInput(
                f"Cannot listen on {address}. Set TMPDIR to a folder with a shorter path."
            ) from None
        yield address
