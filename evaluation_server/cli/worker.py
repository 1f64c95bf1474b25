"""ragmeter worker"""

import typer
import uvloop

from evaluation_server.app import daemons
from evaluation_server.app.logs import configure_logs
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def worker() -> None:
    settings = load_settings()
    configure_logs(settings.log_level)
    uvloop.run(daemons.work(settings))
