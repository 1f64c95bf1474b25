"""The commands that run or manage a server: serve, ui, serve-backend, worker, health and keys."""

from typing import Annotated, Any

import typer

from evaluation_server.cli import options
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.options import option
from evaluation_server.cli.output import note, print_json, print_table, say
from evaluation_server.config.settings import Settings, load_settings
from evaluation_server.support.messages import as_fields


def serve(
    listen: Annotated[str | None, option("For gRPC. Default: 127.0.0.1:50051.", "HOST:PORT")] = None,
    http: Annotated[str | None, option("Also serve the API as JSON, and the pages.", "HOST:PORT")] = None,
) -> None:
    _run("serve", load_settings(listen=listen, http_listen=http))


def ui(
    *,
    port: Annotated[int, options.count("On 127.0.0.1. Default: 50080.", least=0, most=65535)] = 50080,
    browser: Annotated[bool, option("Open a browser.")] = True,
    server: options.Server = None,
) -> None:
    import webbrowser

    def announce(url: str) -> None:
        say(f"The pages are at {url}/ until Ctrl-C.")
        if browser:
            webbrowser.open(url)

    _run("show_pages", load_settings(server=server, log_level="warning"), port, announce)


def serve_backend(
    listen: Annotated[str, option("Default: 127.0.0.1:50052.", "HOST:PORT")] = "127.0.0.1:50052",
) -> None:
    _run("serve_backend", load_settings(), listen)


def worker() -> None:
    _run("work", load_settings())


def _run(daemon: str, settings: Settings, *arguments: object) -> None:
    import uvloop

    from evaluation_server.app import daemons, logs

    logs.configure_logs(settings.log_level)
    uvloop.run(getattr(daemons, daemon)(settings, *arguments))


def health(
    server: Annotated[str | None, option("Default: the server that these settings describe.", "ADDR")] = None,
    timeout: Annotated[float, option("How long to wait. Default: 3.", "SECONDS", min=0.1, max=3600)] = 3.0,
) -> None:
    """Exit with 0 if the server is serving, and with 1 if not. It needs no key."""
    from evaluation_server.app.health import probe

    address, problem = probe(load_settings(server=server), timeout)
    if problem:
        note(f"{address} is not serving: {problem}", "red")
        raise typer.Exit(DID_NOT_PASS)
    say(f"{address} is serving.")


# These work on the store itself, so only who can open it can hand out keys.
keys = typer.Typer(no_args_is_help=True)


def _with_keys(method: str, *arguments: str) -> Any:
    from evaluation_server.app.storage import with_keys

    return with_keys(load_settings(), lambda stored: getattr(stored, method)(*arguments))


@keys.command()
def create(
    tenant: Annotated[
        str, typer.Argument(metavar="TENANT", help='"default" owns what was stored without a key.')
    ],
) -> None:
    """Print a new key. From now on the server refuses calls without one."""
    say(_with_keys("create", tenant))
    note("Keep this key: only its hash is stored.")


@keys.command("list")
def list_keys(as_json: options.Json = False) -> None:
    """List the keys' ids and tenants."""
    records = _with_keys("all")
    rows = (
        (key.id, key.tenant, f"{key.created_at:%Y-%m-%d}", "revoked" if key.revoked_at else "active")
        for key in records
    )
    print_json({"keys": as_fields(records)}) if as_json else print_table(
        ("ID", "Tenant", "Created", "State"), rows
    )


@keys.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="ID", help="The key's id, or the key itself.")],
) -> None:
    """Stop a key from working, at once."""
    _with_keys("revoke", key)
    note("Revoked.")
