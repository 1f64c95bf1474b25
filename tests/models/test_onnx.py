import os
import shutil

import pytest

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.models.embedding import open_embedder

MINILM = {"type": "embedding", "provider": "onnx", "model": "Xenova/all-MiniLM-L6-v2"}


async def embed(texts, **settings):
    embedder = open_embedder("local", ModelConfig(**MINILM, **settings))
    try:
        return (await embedder.embed(texts))[0]
    finally:
        await embedder.close()


@pytest.mark.slow
async def test_minilm_gives_the_published_similarities_in_any_batch():
    # The example in the Sentence Transformers quickstart, and the similarities printed there.
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = await embed([*texts, "word " * 2000], pooling="mean")
    assert (vectors[1:3] @ vectors[0]).tolist() == pytest.approx([0.6660, 0.1046], abs=1e-3)
    assert (await embed(texts[:1], pooling="mean"))[0].tolist() == vectors[0].tolist()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.slow
async def test_the_published_length_is_kept_to_and_longer_texts_are_counted(tmp_path):
    from huggingface_hub import snapshot_download

    shutil.copytree(
        snapshot_download(MINILM["model"], allow_patterns=["*.json", "onnx/model.onnx"]), tmp_path / "m"
    )
    (tmp_path / "m/sentence_bert_config.json").write_text('{"max_seq_length": 256}')
    embedder = open_embedder("local", ModelConfig(**MINILM, path=tmp_path / "m", pooling="mean"))
    # Two tokens mark the start and the end.
    texts = ["word " * 200, "word " * 254, "word " * 254 + "tulip " * 100]
    assert await embedder.count_cut(texts) == 1
    shorter, whole, cut = (await embedder.embed(texts))[0].tolist()
    await embedder.close()
    assert shorter != whole == cut


async def test_an_incomplete_folder_is_explained(tmp_path):
    with pytest.raises(InvalidInput, match=r"has no onnx/model\.onnx"):
        await embed(["text"], path=tmp_path)
    (tmp_path / "model.onnx").touch()
    with pytest.raises(InvalidInput, match="does not state its pooling"):
        await embed(["text"], path=tmp_path, onnx_file="model.onnx")
