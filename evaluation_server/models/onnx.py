"""Embeddings from an ONNX model in this process."""

import asyncio
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError, InvalidInput, RagmeterError
from evaluation_server.domain.pair import Usage
from evaluation_server.models.vectors import Vectors, unit_vectors

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_POOLING_FILE = "1_Pooling/config.json"
_LENGTH_FILE = "sentence_bert_config.json"
_TOKENIZER_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]


def _tokenizer(model: Any) -> Any:
    return model.model.tokenizer


class OnnxEmbedder:
    pacer = None

    def __init__(self, name: str, config: ModelConfig) -> None:
        self.config = config
        self.label = f'Model "{name}"'
        if find_spec("fastembed") is None:
            raise InvalidInput(
                f'{self.label} needs the onnx extra; in the Ragmeter folder run: pip install ".[onnx]"'
            )
        self._repository = config.model or name
        self._model: TextEmbedding | None = None
        # One call already uses every core.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="onnx")

    async def embed(self, texts: Sequence[str]) -> tuple[Vectors, Usage]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._embed, texts), Usage()

    async def count_cut(self, texts: Sequence[str]) -> int:
        def count() -> int:
            if self._model is None:
                self._embed(["load"])
            return sum(bool(_tokenizer(self._model).encode(text).overflowing) for text in texts)

        return await asyncio.get_running_loop().run_in_executor(self._thread, count)

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        try:
            self._model = self._model or self._load()
            # One text at a time: the vectors of a quantised model depend on the rest of the batch.
            rows = np.stack(list(self._model.embed(list(texts), batch_size=1)))
        except RagmeterError:
            raise
        # The hub, the tokenizer and the runtime share no class of error.
        except Exception as error:
            source = self.config.path or self._repository
            raise BackendError(f"{self.label} cannot be run from {source}: {error}") from error
        return unit_vectors(rows, self.label)

    def _load(self) -> "TextEmbedding":
        # Both libraries read these when they are imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        folder = self.config.path.expanduser() if self.config.path else self._download()
        if not (folder / self.config.onnx_file).is_file():
            raise InvalidInput(
                f"{self.label}: {folder} has no {self.config.onnx_file}; set path or onnx_file."
            )
        # Under a name of its own, because fastembed maps some well-known names to quantised copies.
        alias = uuid4().hex
        TextEmbedding.add_custom_model(
            alias,
            pooling=PoolingType[self._pooling(folder).upper()],
            normalization=False,
            sources=ModelSource(hf=self._repository),
            dim=0,
            model_file=self.config.onnx_file,
        )
        model = TextEmbedding(alias, cache_dir=str(folder), specific_model_path=str(folder))
        # The length that the model was published with, which is often below its tokenizer's.
        if (folder / _LENGTH_FILE).is_file():
            length = json.loads((folder / _LENGTH_FILE).read_bytes()).get("max_seq_length")
            if length:
                _tokenizer(model).enable_truncation(length)
        return model

    def _download(self) -> Path:
        from huggingface_hub import snapshot_download

        files = [
            *_TOKENIZER_FILES,
            _POOLING_FILE,
            _LENGTH_FILE,
            self.config.onnx_file,
            f"{self.config.onnx_file}?data",
        ]
        return Path(snapshot_download(self._repository, allow_patterns=files))

    def _pooling(self, folder: Path) -> str:
        """Never guessed: the wrong pooling gives vectors that look fine and rank worse."""
        if self.config.pooling:
            return self.config.pooling
        if (folder / _POOLING_FILE).is_file():
            stated = json.loads((folder / _POOLING_FILE).read_bytes())
            for pooling, flag in (("mean", "pooling_mode_mean_tokens"), ("cls", "pooling_mode_cls_token")):
                if stated.get(flag):
                    return pooling
        raise InvalidInput(
            f'{self.label} does not state its pooling. Set pooling = "mean" or "cls", as its model card says.'
        )
