"""ragmeter serve"""

from typing import Annotated

import typer
import uvloop

from evaluation_server.app import daemons
from evaluation_server.app.logs import configure_logs
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def serve(
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: 127.0.0.1:50051.")] = None,
) -> None:
    settings = load_settings(listen=listen)
    configure_logs(settings.log_level)
    uvloop.run(daemons.serve(settings))
