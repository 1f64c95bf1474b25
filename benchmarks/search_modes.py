"""Compares keyword, dense and hybrid search: `python -m benchmarks.search_modes DATASET`.

It needs the onnx extra, and downloads the model. Set RAGMETER_DATA_DIR to keep the runs and the embeddings.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CONFIG = """
[models.minilm]
type = "embedding"
provider = "onnx"
model = "Xenova/all-MiniLM-L6-v2"
pooling = "mean"
"""
COLUMNS = {"ndcg10": "NDCG@10", "recall10": "Recall@10", "mrr10": "MRR@10"}


def evaluate(dataset: str, mode: str, folder: Path) -> Any:
    command = [str(Path(sys.executable).with_name("ragmeter")), "run", dataset, "--json", "--name", mode]
    command += ["--param", f"search_mode={mode}", "--chat-model", "none"]
    command += ["--embedding-model", "none" if mode == "keyword" else "minilm"]
    command += [f"-m{metric}" for metric in COLUMNS]
    env = {"RAGMETER_DATA_DIR": str(folder), **os.environ, "RAGMETER_CONFIG": str(folder / "ragmeter.toml")}
    run = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False)
    if run.returncode:
        sys.exit(run.returncode)
    return json.loads(run.stdout)


def cell(result: Any, metric: str) -> str:
    interval = result["summary"]["intervals"][metric]
    mean = result["metric"]["retrieval_metrics"][metric]
    return f"{mean:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"


def main(dataset: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ragmeter.toml").write_text(CONFIG)
        results = {mode: evaluate(dataset, mode, Path(folder)) for mode in ("keyword", "dense", "hybrid")}
    print(f"| Search | {' | '.join(COLUMNS.values())} |")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for mode, result in results.items():
        print(f"| {mode} | {' | '.join(cell(result, metric) for metric in COLUMNS)} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
