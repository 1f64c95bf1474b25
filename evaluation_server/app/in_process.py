"""The service for ragmeter.evaluate, score and compare, which find this module by its name."""

import asyncio
import atexit
import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc

import ragmeter
from evaluation_server.app.choices import with_backend, with_judge, with_section
from evaluation_server.app.embedded import embedded_service
from evaluation_server.config.settings import load_settings
from evaluation_server.domain.errors import InvalidInput, RagmeterError
from evaluation_server.support.scratch import scratch_folder
from evaluation_server.systems.python import ObjectBackend, servicer_of
from ragmeter.backend import Backend


class InProcess:
    """Keeps the settings of the moment it was made, and runs the service only while it is connected."""

    def __init__(
        self,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_embedding_model: str | None = None,
    ) -> None:
        with _as_client_errors():
            settings = with_judge(load_settings(server=""), judge_url, judge_model, judge_embedding_model)
        # A result is read after its service has stopped, and perhaps from another working folder.
        place = {"data_dir": settings.data_dir.absolute()}
        if settings.in_memory:
            place = {"data_dir": _folder_until_exit()}
            settings = settings.model_copy(update={"database": None})
        self._settings = settings.model_copy(update=place)

    def add_system(self, system: object, preset: str | None, loop: asyncio.AbstractEventLoop | None) -> str:
        """Returns the name that it has as a backend."""
        with _as_client_errors():
            if system is None or isinstance(system, str) or preset:
                given = system if isinstance(system, str) else None
                self._settings, name = with_backend(self._settings, given, None, preset)
                return name
        servicer = servicer_of(system, loop)
        # The brackets keep it apart from the names in the settings.
        name = f"{servicer.name if isinstance(servicer, Backend) else type(servicer).__name__}()"
        self._settings, _ = with_section(self._settings, name, ObjectBackend(name=name, servicer=servicer))
        return name

    @contextmanager
    def connect(self) -> Iterator[ragmeter.Client]:
        key = self._settings.api_key.get_secret_value() if self._settings.api_key else ""
        with (
            _as_client_errors(),
            embedded_service(self._settings) as address,
            ragmeter.Client(address, api_key=key, tls=False, retry_for=2.0) as client,
        ):
            yield client

    def as_html(self, markdown: str) -> str:
        import pyromark

        html = pyromark.html(markdown, options=pyromark.Options.ENABLE_TABLES)
        # Notebooks would set what stands between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'

    def export_format(self, file_name: str, named: str | None) -> str:
        from evaluation_server.reporting.exports import format_for

        with _as_client_errors():
            return format_for(file_name, named)


@functools.cache
def _folder_until_exit() -> Path:
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(scratch_folder())


@contextmanager
def _as_client_errors() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        code = grpc.StatusCode.INVALID_ARGUMENT
        raise ragmeter.InvalidArgumentError(str(error), code, error.reason.value) from None
    except RagmeterError as error:
        raise ragmeter.RagmeterError(str(error), reason=error.reason.value) from None
