"""For `doctor`: whether what GEN downloads on first use is already here."""

from collections.abc import Iterator

from benchside.core import extras
from benchside.core.suite import Check


def checks() -> Iterator[Check]:
    if extras.missing("gen"):
        return
    from huggingface_hub import try_to_load_from_cache

    from benchside.benchmarks.bioprobench.generation.encoder import KEYWORD_MODEL, STEP_MODEL

    for name, revision, _ in (STEP_MODEL, KEYWORD_MODEL):
        cached = isinstance(try_to_load_from_cache(name, "model.safetensors", revision=revision), str)
        yield Check(name.rpartition("/")[2], cached, "cached" if cached else "Downloaded when GEN is first scored.")
    for package, resource in (("punkt_tab", "tokenizers/punkt_tab/english/"), ("wordnet", "corpora/wordnet")):
        found = _has(resource) or _has(f"{resource}.zip")
        yield Check(f"NLTK {package}", found, "found" if found else f"Run: python -m nltk.downloader {package}")


def _has(resource: str) -> bool:
    import nltk

    try:
        nltk.data.find(resource)
    except LookupError:
        return False
    return True
