"""The HTTP door, as curl, Connect's own client, a browser and WeKnora's callers use it."""

import base64
import json
import socket
import ssl

import httpx
import pytest
from connectrpc.client import ConnectClientSync
from connectrpc.code import Code
from connectrpc.compat import google_protobuf_binary_codec, google_protobuf_json_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from google.protobuf.message_factory import GetMessageClass

from evaluation_server.api.http.gateway import METHODS
from ragmeter.v1 import dataset_pb2, evaluation_pb2
from tests.support.certificates import write_certificates
from tests.support.processes import Ragmeter, eventually

TASKS, DATASETS = "/ragmeter.v1.EvaluationService", "/ragmeter.v1.DatasetService"
HTTP = ("127.0.0.1:0", "--http", "127.0.0.1:0")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    cli = Ragmeter(tmp_path_factory.mktemp("http"))
    cli.configure("[limits]\nmessage_bytes = 100_000\n")
    yield cli.serve(*HTTP)
    cli.close()


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


def test_a_task_is_started_followed_read_and_downloaded(http):
    task = {"task_id": http.post(f"{TASKS}/Evaluation", json={"limit": 3}).json()["task"]["id"]}

    events = list(map(json.loads, http.post(f"{TASKS}/WatchEvaluation", json=task).iter_lines()))
    result = http.post(f"{TASKS}/EvaluationResult", json=task).json()
    file = http.post(f"{TASKS}/ExportEvaluation", json=task, headers={"Accept": "application/octet-stream"})

    assert sum(event["kind"] == "EVENT_KIND_PAIR" for event in events) == result["task"]["finished"] == 3
    assert events[-1]["metric"]["retrieval_metrics"] == result["metric"]["retrieval_metrics"]
    assert [json.loads(line)["task"]["id"] for line in file.iter_lines()] == [task["task_id"]] * 3


def part(text):
    return json.dumps({"files": [{"name": "a.csv", "content": base64.b64encode(text.encode()).decode()}]})


def test_an_upload_comes_in_lines_and_one_that_breaks_off_stores_nothing(http, server):
    def upload(*lines):
        headers = {"Content-Type": "application/x-ndjson"}
        return http.post(f"{DATASETS}/UploadDataset", content="\n".join(lines), headers=headers)

    first, before = part("question,reference\nWhy?,So.\n"), http.post(f"{DATASETS}/ListDatasets").json()
    assert upload(first, "{broken").json()["code"] == "invalid_argument"
    with socket.create_connection((http.base_url.host, http.base_url.port)) as connection:
        head = f"POST {DATASETS}/UploadDataset HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
        connection.sendall(f"{head}Content-Type: application/x-ndjson\r\n\r\n{first}\n".encode())
        assert http.post(f"{DATASETS}/ListDatasets").json() == before

    stored = upload(first, part("When?,Now.\n")).json()["dataset"]

    after = http.post(f"{DATASETS}/ListDatasets").json()
    assert (stored["questions"], after["datasets"]) == (2, [stored, *before.get("datasets", ())])
    assert "Traceback" not in server.stderr


@pytest.mark.parametrize(
    ("method", "body", "status", "reason", "words"),
    [
        ("EvaluationResult", '{"task_id": "ev-0"}', 404, "TASK_NOT_FOUND", "no task"),
        ("WatchEvaluation", '{"taskId": "ev-0"}', 404, "TASK_NOT_FOUND", "no task"),
        ("Evaluation", '{"limt": 3}', 400, "INVALID_ARGUMENT", "limt"),
        ("Evaluation", '{"limit": "many"}', 400, "INVALID_ARGUMENT", "limit"),
        ("Evaluation", "[]", 400, "INVALID_ARGUMENT", "no JSON object"),
        ("Evaluation", b"\xff", 400, "INVALID_ARGUMENT", "no EvaluationRequest"),
        ("Evaluate", "{}", 404, "NOT_FOUND", "no RPC"),
        pytest.param("Evaluation", json.dumps({"name": "x" * 150_000}), 429, None, "larger", id="large"),
        pytest.param("Evaluation", " " * 400_000, 429, "LIMIT_EXCEEDED", "300,000 bytes", id="larger"),
    ],
)
def test_a_bad_request_gets_its_status_and_cause(http, method, body, status, reason, words):
    response = http.post(f"{TASKS}/{method}", content=body)

    assert (response.status_code, response.headers.get("ragmeter-reason")) == (status, reason)
    assert words in response.json()["message"]


def connect_method(path):
    method = METHODS[path]
    streams = {(False, False): "UNARY", (True, False): "CLIENT_STREAM", (False, True): "SERVER_STREAM"}
    return MethodInfo(
        name=method.name,
        service_name=method.containing_service.full_name,
        input=GetMessageClass(method.input_type),
        output=GetMessageClass(method.output_type),
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType[streams[method.client_streaming, method.server_streaming]],
    )


@pytest.mark.parametrize("codec", [google_protobuf_json_codec(), google_protobuf_binary_codec()])
def test_connects_own_client_works_with_every_kind_of_call(server, codec):
    def watch(task_id):
        request = evaluation_pb2.WatchEvaluationRequest(task_id=task_id)
        return list(
            client.execute_server_stream(request=request, method=connect_method(f"{TASKS}/WatchEvaluation"))
        )

    parts = [
        dataset_pb2.UploadDatasetRequest(passages=[{"id": "p", "text": "Oslo is cold."}]),
        dataset_pb2.UploadDatasetRequest(questions=[{"id": "q", "text": "Oslo?", "relevant": {"p": 1}}]),
    ]
    with ConnectClientSync(server.url, codec=codec) as client:
        stored = client.execute_client_stream(
            request=iter(parts), method=connect_method(f"{DATASETS}/UploadDataset")
        )
        request = evaluation_pb2.EvaluationRequest(dataset_id=stored.dataset.id)
        started = client.execute_unary(request=request, method=connect_method(f"{TASKS}/Evaluation"))

        assert watch(started.task.id)[-1].metric.retrieval_metrics["mrr"] == 1
        with pytest.raises(ConnectError) as raised:
            watch("ev-0")
    assert raised.value.code is Code.NOT_FOUND


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.example:1", "Origin": "http://other.example:1"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
    ],
)
def test_without_keys_other_origins_and_host_names_are_refused(http, headers, status):
    replies = (
        http.post(f"{TASKS}/ListEvaluations", headers=headers),
        http.post("/api/v1/evaluation", headers=headers, json={}),
    )

    assert [one.status_code for one in replies] == [status] * 2
    assert not any(name.startswith("access-control") for one in replies for name in one.headers)


def test_weknoras_callers_get_both_of_its_shapes(http):
    started = http.post(
        "/api/v1/evaluation/", json={"dataset_id": "", "embedding_id": "", "chat_id": ""}
    ).json()
    task_id = started["data"]["id"]
    list(http.post(f"{TASKS}/WatchEvaluation", json={"task_id": task_id}).iter_lines())

    data = http.get("/api/v1/evaluation", params={"task_id": task_id}).json()["data"]

    assert (started["success"], started["data"]["task"]["status"] in (0, 1)) == (True, True)
    task = data["task"]
    assert (task["id"], task["tenant_id"], task["dataset_id"], task["status"]) == (task_id, 1, "default", 2)
    assert (data["task_id"], data["status"], data["progress"]) == (task_id, "completed", 100)
    assert {name: sorted(group) for name, group in data["metric"].items()} == {
        "retrieval_metrics": ["map", "mrr", "ndcg10", "ndcg3", "precision", "recall"],
        "generation_metrics": ["bleu1", "bleu2", "bleu4", "rouge1", "rouge2", "rougel"],
    }
    own = http.post(f"{TASKS}/EvaluationResult", json={"task_id": task_id}).json()["metric"]
    assert (
        data["metrics"]["rougel"] == own["generation_metrics"]["rougelsum(exclusive=true,punctuation=keep)"]
    )


def test_weknoras_callers_get_its_errors(http):
    replies = [
        http.post("/api/v1/evaluation", content="{"),
        http.get("/api/v1/evaluation"),
        http.get("/api/v1/evaluation?task_id=ev-0"),
        http.post("/api/v1/evaluation", json={"chat_id": "absent"}),
    ]

    assert [(one.status_code, one.json()["error"]["code"]) for one in replies] == [(400, 1000)] * 2 + [
        (500, 1007)
    ] * 2
    assert replies[2].json()["error"]["message"] == "task not found"


@pytest.mark.slow
def test_the_door_has_the_servers_keys_and_mutual_tls(cli):
    beyond = ("serve", "--listen", "127.0.0.1:0", "--http", "0.0.0.0:0")
    assert "loopback only" in cli.run(*beyond, status=2).stderr
    [key] = cli.run("keys", "create", "team").stdout.splitlines()
    assert "clear text" in cli.run(*beyond, status=2).stderr
    write_certificates(cli.folder)
    cli.configure('[tls]\ncertificate = "server.pem"\nprivate_key = "server.key"\nclient_ca = "ca.pem"\n')
    url, context = (
        f"{cli.serve(*HTTP).url}/api/v1/evaluation",
        ssl.create_default_context(cafile=cli.folder / "ca.pem"),
    )

    def start(**headers):
        return httpx.post(url, json={}, headers=headers, verify=context, trust_env=False)

    with pytest.raises(httpx.TransportError):
        start(**{"X-API-Key": key})
    context.load_cert_chain(cli.folder / "client.pem", cli.folder / "client.key")
    assert (start().status_code, start(**{"X-API-Key": "rgm_wrong"}).status_code) == (401, 401)
    assert (
        start(**{"X-API-Key": key, "Origin": "https://proxy.example"}).json()["data"]["task"]["tenant_id"] > 1
    )


@pytest.mark.slow
def test_a_watch_that_the_server_cuts_short_does_not_look_complete(cli, backend):
    cli.configure(f"drain_seconds = 0\n{backend.toml()}")
    backend.hold_questions()
    server = cli.serve(*HTTP)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:
        task = {"task_id": http.post(f"{TASKS}/Evaluation").json()["task"]["id"]}
        with http.stream("POST", f"{TASKS}/WatchEvaluation", json=task) as response:
            seen, lines = [], response.iter_lines()
            next(lines)
            server.popen.terminate()
            with pytest.raises(httpx.RemoteProtocolError):
                seen.extend(lines)

    assert json.loads(seen[-1])["error"]["code"] == "unavailable"
    server.finish(0)


@pytest.mark.slow
@pytest.mark.parametrize("is_remote", [False, True])
def test_ui_serves_the_data_folder_or_a_server(cli, server, is_remote):
    ui = cli.spawn("ui", "--port", "0", "--no-browser", *(["--server", server.address] if is_remote else []))
    url = eventually(lambda: ui.stdout).split()[4].rstrip("/")

    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        task_id = http.post(f"{TASKS}/Evaluation", json={"limit": 1}).json()["task"]["id"]
        style = http.get("/assets/style.css")
        assert http.post(f"{TASKS}/ListEvaluations", headers={"Origin": "null"}).status_code == 403

    assert (task_id in [one.task.id for one in cli.client(server).evaluations()]) is is_remote
    assert len(cli.json("list")["evaluations"]) == (not is_remote)
    assert (style.status_code, "default-src 'self'" in style.headers["Content-Security-Policy"]) == (
        200,
        True,
    )
    ui.popen.terminate()
    ui.finish(0)
