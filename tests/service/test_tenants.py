import json
import stat
from contextlib import contextmanager

import grpc
import httpx
import pytest
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc

from ragmeter import Status, Tls, UnauthenticatedError, UnavailableError
from ragmeter.connection import credentials_for
from ragmeter.v1 import dataset_pb2, evaluation_pb2, review_pb2
from tests.support.backend import ScriptedBackend, failing
from tests.support.certificates import write_certificates
from tests.support.service import refusal, start_numbered

METHODS = [
    method
    for module in (evaluation_pb2, dataset_pb2, review_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]
# Every other RPC must take an id or a page token, and is tried with another tenant's.
NAME_NOTHING_STORED = {"ScoreOutputs", "UploadDataset", "ImportEvaluation"}


def new_key(cli, tenant):
    [key] = cli.run("keys", "create", tenant).stdout.splitlines()
    return key


@contextmanager
def over_grpc(server):
    """Gives a function that calls a method, and returns its first reply or its status and message."""

    def call(method, key=None, **fields):
        request = GetMessageClass(method.input_type)(**fields)
        stub = channel.stream_stream(
            f"/{method.containing_service.full_name}/{method.name}",
            type(request).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        try:
            metadata = [("authorization", f"Bearer {key}")] if key else []
            return MessageToDict(next(stub(iter([request]), metadata=metadata, timeout=30)), False, True)
        except grpc.RpcError as error:
            return error.code(), error.details()

    with grpc.insecure_channel(server.address) as channel:
        yield call


@contextmanager
def over_http(server):
    def call(method, key=None, **fields):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = http.post(
            f"/{method.containing_service.full_name}/{method.name}", json=fields, headers=headers
        )
        body = json.loads(response.text.splitlines()[0])
        return body if response.is_success else (grpc.StatusCode[body["code"].upper()], body["message"])

    with httpx.Client(base_url=server.url, trust_env=False, timeout=30) as http:
        yield call


both_doors = pytest.mark.parametrize("door", [over_grpc, over_http])


def references(method, task_id, dataset_id, sweep_id, token):
    """Requests for the method, each naming something that is stored."""
    fields = method.input_type.fields
    tasks = {
        field.name: [task_id] if field.is_repeated else task_id
        for field in fields
        if field.name.endswith(("task_id", "task_ids"))
    }
    if tasks:
        yield tasks
    elif "page_token" in method.input_type.fields_by_name:
        yield {"page_token": token}
    if "dataset_id" in method.input_type.fields_by_name:
        yield {"dataset_id": dataset_id}
    if "sweep_id" in method.input_type.fields_by_name:
        yield {"sweep_id": sweep_id}
    if method.name == "StartSweep":
        yield {"base": {"dataset_id": dataset_id}, "vary": [{"name": "seed", "values": ["1", "2"]}]}


@both_doors
def test_on_every_rpc_what_belongs_to_another_tenant_does_not_exist(cli, backend, door):
    cli.configure(backend.toml())
    owner_key, other_key = new_key(cli, "owner"), new_key(cli, "other")
    server = cli.serve("127.0.0.1:0", "--http", "127.0.0.1:0")
    owner, other = (cli.client(server, api_key=key) for key in (owner_key, other_key))
    task = start_numbered(owner, 3, request_id="same")
    start_numbered(owner, 4).wait()
    before = task.wait()
    real = (
        task.id,
        before.task.dataset_id,
        owner.sweep(before.task.dataset_id, vary={"seed": [1, 2]}).wait().id,
    )
    unreal = ("ev-000000000000", "ds-0000000000000000", "sw-000000000000")

    with door(server) as call:
        for method in METHODS:
            token = ""
            if method.name in ("ListEvaluations", "ListDatasets"):
                token = call(method, owner_key, page_size=1)["next_page_token"]
                assert token
            requests = list(
                zip(references(method, *real, token), references(method, *unreal, "bogus"), strict=True)
            )
            assert requests or method.name in NAME_NOTHING_STORED, f"{method.name} is not covered"
            for theirs, nobodys in requests:
                code, message = call(method, other_key, **theirs)
                for real_id, unreal_id in zip(real, unreal, strict=True):
                    message = message.replace(real_id, unreal_id)
                assert code in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.INVALID_ARGUMENT), method.name
                assert (code, message) == call(method, other_key, **nobodys), method.name

    assert [*other.evaluations(), *other.datasets()] == []
    own = start_numbered(other, 3).wait().task.id
    for task_ids in ((own, task.id), (task.id, own), (own, own, task.id)):
        assert refusal(other.compare, *task_ids).reason == "TASK_NOT_FOUND"
    assert task.result() == before
    assert start_numbered(other, 3, request_id="same").wait().task.tenant == "other"
    assert {tenant for _, tenant, _ in backend.metadata} == {"owner", "other"}
    assert owner_key not in str(backend.metadata) + server.stderr


@both_doors
def test_once_a_key_exists_every_rpc_but_health_needs_one_for_good(cli, backend, door):
    cli.configure(backend.toml())
    server = cli.serve("127.0.0.1:0", "--http", "127.0.0.1:0")
    assert list(cli.client(server).evaluations()) == []
    key = new_key(cli, "team")
    backend.hold_questions()
    watcher = start_numbered(cli.client(server, api_key=key), 1).watch()
    next(watcher)
    assert len(cli.json("list", "--server", server.address, RAGMETER_API_KEY=key)["evaluations"]) == 1

    [listed] = cli.json("keys", "list")["keys"]
    cli.run("keys", "revoke", listed["id"])

    with door(server) as call, grpc.insecure_channel(server.address) as channel:
        for presented in (None, key, "rgm_wrong"):
            assert {call(method, presented)[0] for method in METHODS} == {grpc.StatusCode.UNAUTHENTICATED}
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    with pytest.raises(UnauthenticatedError):
        list(watcher)
    assert not any(key[-32:].encode() in path.read_bytes() for path in cli.data_dir.glob("ragmeter.db*"))


def test_the_server_stays_on_loopback_until_it_has_a_key_and_tls(cli):
    assert "loopback only" in cli.run("serve", "--listen", "0.0.0.0:0", status=2).stderr
    new_key(cli, "team")
    assert "clear text" in cli.run("serve", "--listen", "0.0.0.0:0", status=2).stderr


def test_a_second_server_does_not_share_a_port(cli):
    assert "Cannot listen" in cli.run("serve", "--listen", cli.serve().address, status=2).stderr


@pytest.mark.parametrize(
    ("address", "encrypted"),
    [
        ("127.0.0.1:1", False),
        ("[::1]:1", False),
        ("localhost:1", False),
        ("unix:/s", False),
        ("10.0.0.1:1", True),
        ("localhost.example:1", True),
        ("dns:///rag.example:1", True),
    ],
)
def test_a_connection_that_leaves_the_machine_is_encrypted_by_default(address, encrypted):
    assert (credentials_for(address, None) is not None) == encrypted


def test_mutual_tls_towards_callers_and_backends(cli):
    write_certificates(cli.folder)
    ca, key, certificate = (
        (cli.folder / name).read_bytes() for name in ("ca.pem", "server.key", "server.pem")
    )
    backend = ScriptedBackend().start(grpc.ssl_server_credentials([(key, certificate)], ca, True))
    as_client = 'ca = "ca.pem"\ncertificate = "client.pem"\nprivate_key = "client.key"\n'
    as_server = '[tls]\ncertificate = "server.pem"\nprivate_key = "server.key"\nclient_ca = "ca.pem"\n'
    cli.configure(f"{backend.toml(as_client)}{as_server}[client]\n{as_client}")
    server = cli.serve()
    tls = Tls(*(cli.folder / name for name in ("ca.pem", "client.pem", "client.key")))

    assert start_numbered(cli.client(server, tls=tls), 2).wait().task.status is Status.SUCCEEDED
    assert len(cli.json("list", "--server", server.address)["evaluations"]) == 1
    for lacking in (False, Tls(tls.ca)):
        with pytest.raises(UnavailableError):
            cli.client(server, tls=lacking, retry_for=0).start()
    backend.stop()


def test_a_backends_key_reaches_the_backend_and_nothing_else(cli, backend):
    cli.configure(backend.toml('api_key = "${BACKEND_KEY}"'))
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.PERMISSION_DENIED, message="bad key hunter2-secret"
    )

    run = cli.run("run", "--limit", "1", "--json", status=1, BACKEND_KEY="hunter2-secret")

    assert backend.metadata[0][2]["authorization"] == "Bearer hunter2-secret"
    assert "bad key ***" in run.json()["task"]["error"]
    assert b"hunter2" not in run.output + run.stderr.encode() + (cli.data_dir / "ragmeter.db").read_bytes()


def test_a_backend_can_be_kept_for_some_tenants(start_service, backend):
    error = refusal(start_service(backend.toml('tenants = ["search-team"]')).start, backend="scripted")

    assert (error.reason, str(error).endswith("Choose from: builtin.")) == ("BACKEND_NOT_FOUND", True)


def test_a_server_is_never_given_an_address_to_call(cli):
    refused = cli.run("run", "--server", "127.0.0.1:1", "--url", "http://127.0.0.1:1/", status=2)

    assert "by name only" in refused.stderr


def test_the_data_folder_and_the_sockets_are_private(cli, backend, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    server = cli.serve(TMPDIR=scratch)
    cli.client(server).start(limit=1).wait()

    [socket] = scratch.glob("*/d/sock")
    for path in (cli.data_dir, socket.parent, cli.data_dir / "ragmeter.db", cli.data_dir / "builtin"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_the_built_in_backend_as_its_own_process_needs_its_key(cli):
    served = cli.serve(command="serve-backend", RAGMETER_BACKEND_KEY="shared-key")
    cli.configure(f'[backends.remote]\naddress = "{served.address}"\napi_key = "${{KEY}}"\n')

    assert "needs its key" in cli.run("run", status=1, KEY="wrong-key").stderr
    assert cli.json("run", KEY="shared-key")["task"]["finished"] == 60
