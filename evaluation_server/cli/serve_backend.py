"""ragmeter serve-backend"""

from typing import Annotated

import typer
import uvloop

from evaluation_server.app import daemons
from evaluation_server.app.logs import configure_logs
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def serve_backend(listen: Annotated[str, typer.Option(metavar="HOST:PORT")] = "127.0.0.1:50052") -> None:
    settings = load_settings()
    configure_logs(settings.log_level)
    uvloop.run(daemons.serve_backend(settings, listen))
