from tests.support.weknora_workspace import faulty_weknora, weknora

__all__ = ["faulty_weknora", "weknora"]
