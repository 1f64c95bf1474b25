"""Regenerates all that derives from the protos. Run it with `make generate`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from scripts import python_values
from scripts.contracts import package_files

PROTOS = Path("protos")
PYTHON_CLIENT = Path("clients/python")


def protoc(*arguments: str) -> None:
    protos = sorted(map(str, PROTOS.rglob("*.proto")))
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *arguments, *protos], check=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch, "descriptors")
        outputs = [f"--{kind}_out={PYTHON_CLIENT}" for kind in ("python", "pyi", "grpc_python")]
        protoc(*outputs, f"--descriptor_set_out={descriptors}", "--include_source_info")
        files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    for stub in PYTHON_CLIENT.rglob("*_pb2_grpc.py"):
        if "class " not in stub.read_text():
            stub.unlink()
    (PYTHON_CLIENT / "ragmeter/values.py").write_text(
        python_values.render(package_files(files, "ragmeter.v1"))
    )


if __name__ == "__main__":
    main()
