"""Regenerates all that derives from the protos. Run it with `make generate`."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from scripts import api_reference, python_values, reasons
from scripts.contracts import package_files

PROTOS = Path("protos")
PYTHON_CLIENT = Path("clients/python")
GO_CLIENT = Path("clients/go")
GO_MODULE = "github.com/ragmeter/ragmeter/clients/go"
PACKAGES = ("ragmeter.v1", "ragmeter.backend.v1")


def protoc(*arguments: str) -> None:
    protos = sorted(map(str, PROTOS.rglob("*.proto")))
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *arguments, *protos], check=True
    )


def write_python(files: Sequence[FileDescriptorProto]) -> None:
    protoc(*(f"--{kind}_out={PYTHON_CLIENT}" for kind in ("python", "pyi", "grpc_python")))
    for stub in PYTHON_CLIENT.rglob("*_pb2_grpc.py"):
        if "class " not in stub.read_text():
            stub.unlink()
    (PYTHON_CLIENT / "ragmeter/values.py").write_text(
        python_values.render(package_files(files, "ragmeter.v1"))
    )


def write_go(plugins: Path) -> None:
    shutil.rmtree(GO_CLIENT / "gen", ignore_errors=True)
    for name in ("go", "go-grpc"):
        protoc(f"--plugin={plugins}/protoc-gen-{name}", f"--{name}_out=module={GO_MODULE}:{GO_CLIENT}")
    (GO_CLIENT / "reasons.go").write_text(reasons.go())


def main(go_plugins: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch, "descriptors")
        protoc(f"--descriptor_set_out={descriptors}", "--include_source_info")
        files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    write_python(files)
    write_go(go_plugins)
    Path("docs/api-reference.md").write_text(
        api_reference.render({package: package_files(files, package) for package in PACKAGES})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
