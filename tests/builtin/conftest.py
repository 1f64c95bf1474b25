from tests.support.llama import llama_chat, llama_embedding, llama_rerank  # noqa: F401
from tests.support.model_server import model_server  # noqa: F401
