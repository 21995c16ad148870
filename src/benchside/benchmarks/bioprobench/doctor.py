"""For `doctor`: whether what GEN downloads on first use is already here."""

from collections.abc import Iterator

from benchside.core import extras
from benchside.core.suite import Check


def checks() -> Iterator[Check]:
    if extras.missing("gen"):
        return
    from huggingface_hub import try_to_load_from_cache

    from benchside.benchmarks.bioprobench.generation.encoder import KEYWORD_MODEL, STEP_MODEL
    from benchside.benchmarks.bioprobench.generation.supplies import search_cache

    search_cache()
    for model in (STEP_MODEL.source, KEYWORD_MODEL.source):
        weights = try_to_load_from_cache(model.name, "model.safetensors", revision=model.revision)
        cached = bool(model.fetched) or isinstance(weights, str)
        yield Check(
            model.name.rpartition("/")[2], cached, "cached" if cached else "Downloaded when GEN is first scored."
        )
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
