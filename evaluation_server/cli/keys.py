"""ragmeter keys. These work on the store itself, so only who can open it can hand out keys."""

from typing import Annotated

import typer

from evaluation_server.app.storage import with_keys
from evaluation_server.cli import options
from evaluation_server.cli.output import note, print_json, results, say, table
from evaluation_server.config.settings import load_settings
from evaluation_server.wire.values import as_fields

app = typer.Typer(no_args_is_help=True)


@app.command()
def create(
    tenant: Annotated[str, typer.Argument(help='"default" owns what was stored without a key.')],
) -> None:
    """Print a new key. From now on the server refuses calls without one."""
    say(with_keys(load_settings(), lambda keys: keys.create(tenant)))
    note("Keep this key: only its hash is stored.")


@app.command("list")
def list_keys(as_json: options.Json = False) -> None:
    """List the keys' ids and tenants."""
    records = with_keys(load_settings(), lambda keys: keys.all())
    if as_json:
        print_json({"keys": as_fields(records)})
        return
    rows = [
        (key.id, key.tenant, f"{key.created_at:%Y-%m-%d}", "revoked" if key.revoked_at else "active")
        for key in records
    ]
    results.print(table(("ID", "Tenant", "Created", "State"), rows))


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="ID", help="The key's id, or the key itself.")],
) -> None:
    """Stop a key from working, at once."""
    with_keys(load_settings(), lambda keys: keys.revoke(key))
    note("Revoked.")
