import signal

import pytest

from tests.support.certificates import write_certificates
from tests.support.processes import eventually, free_address
from tests.support.service import start_numbered


def test_it_needs_no_key_and_finds_the_configured_address(cli, served):
    assert cli.run("health", "--server", served.address).stdout == f"{served.address} is serving.\n"
    every_interface = served.address.replace("127.0.0.1", "0.0.0.0")
    assert cli.run("health", RAGMETER_LISTEN=every_interface).stdout == f"{served.address} is serving.\n"
    assert not cli.data_dir.exists()


def test_an_absent_or_hung_server_is_not_serving(cli, served):
    assert "is not serving" in cli.run("health", RAGMETER_LISTEN=free_address(), status=1).stderr
    served.send(signal.SIGSTOP)
    try:
        cli.run("health", "--server", served.address, "--timeout", "0.2", status=1)
    finally:
        served.send(signal.SIGCONT)


@pytest.mark.slow
def test_a_draining_server_is_not_serving(cli, backend):
    cli.configure(backend.toml())
    server, release = cli.serve(), backend.hold_questions()
    start_numbered(cli.client(server), 4)
    eventually(lambda: backend.asked)
    server.send(signal.SIGTERM).wait_for_log("draining")
    assert "shutting down" in cli.run("health", "--server", server.address, status=1).stderr
    release.set()


@pytest.mark.slow
def test_mutual_tls_under_a_name_that_the_certificate_lacks(cli, tmp_path):
    write_certificates(cli.folder)
    write_certificates(tmp_path)
    address = free_address().replace("127.0.0.1", "localhost")
    tls = '[tls]\ncertificate = "server.pem"\nprivate_key = "server.key"\nclient_ca = "ca.pem"'
    cli.configure(f'listen = "{address}"\n{tls}')
    cli.run("health", status=1)
    cli.serve(address)
    cli.run("health")

    def files(section, folder, name):
        return {
            f"RAGMETER_{section}__CERTIFICATE": folder / f"{name}.pem",
            f"RAGMETER_{section}__PRIVATE_KEY": folder / f"{name}.key",
        }

    remote = ("health", "--server", address.replace("localhost", "127.0.0.1"))
    cli.run(*remote, RAGMETER_CLIENT__CA="ca.pem", **files("CLIENT", cli.folder, "client"))
    cli.run(*remote, RAGMETER_CLIENT__CA="ca.pem", status=1)
    assert "verify failed" in cli.run("health", status=1, **files("TLS", tmp_path, "server")).stderr
