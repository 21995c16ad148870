"""Sentence embeddings in float32: mean pooling and unit length, as sentence-transformers gives for these models."""

import os
import platform
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchside.core.errors import BenchsideError
from benchside.core.hub import HubModel, only_fetched
from benchside.core.secrets import redact

Vector = NDArray[np.float32]
TOKENS_A_BATCH = {"cpu": 1024, "mps": 4096, "cuda": 16384}


class Checkpoint(NamedTuple):
    name: str
    revision: str
    max_tokens: int
    size: int

    @property
    def source(self) -> HubModel:
        return HubModel(self.name, self.revision, self.size)


STEP_MODEL = Checkpoint(
    "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130", 384, 438_700_000
)
KEYWORD_MODEL = Checkpoint(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 256, 91_600_000
)


def embed(checkpoint: Checkpoint, texts: Collection[str]) -> dict[str, Vector]:
    if not texts:
        return {}
    import torch

    tokenizer, model, device = _load(checkpoint)
    ordered = sorted(texts)  # the same texts always make the same batches
    encodable = [text.encode(errors="replace").decode() for text in ordered]
    tokens = tokenizer(encodable, truncation=True, max_length=checkpoint.max_tokens)["input_ids"]
    vectors: dict[str, Vector] = {}
    with torch.inference_mode():
        for batch in _batches([len(ids) for ids in tokens], TOKENS_A_BATCH[device]):
            inputs = tokenizer.pad({"input_ids": [tokens[index] for index in batch]}, return_tensors="pt").to(device)
            states = model(**inputs).last_hidden_state
            pooled = torch.nn.functional.normalize((states * inputs["attention_mask"].unsqueeze(-1)).sum(1))
            vectors.update(zip((ordered[index] for index in batch), pooled.cpu().numpy(), strict=True))
    return vectors


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices of texts of like length, so that almost nothing is padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batch and (len(batch) + 1) * lengths[batch[0]] > budget:
            yield batch
            batch = []
        batch.append(index)
    yield batch


@lru_cache(maxsize=1)  # one model in memory at a time; mapping the other again takes a moment
def _load(checkpoint: Checkpoint) -> tuple[Any, Any, str]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = checkpoint.source.fetched or checkpoint.name
    where: dict[str, Any] = {"revision": checkpoint.revision, "local_files_only": only_fetched()}
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, **where)
        model = AutoModel.from_pretrained(name, **where, dtype=torch.float32)
    except OSError as error:
        raise BenchsideError(
            f"Cannot load {checkpoint.name}, which GEN is scored with: {redact(str(error))}\n"
            "Run `benchside fetch bioprobench --all` where huggingface.co can be reached, and repeat the command; "
            "saved answers are not asked for again."
        ) from error
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if device == "cpu" and platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available():
        _use_onednn(model)
    return tokenizer, model.to(device).eval(), device


def _use_onednn(model: Any) -> None:
    """Send the linear layers through oneDNN: still float32, and about twice PyTorch's default speed on AMD."""
    import torch

    # oneDNN and PyTorch each keep up to 1,024 compiled kernels, one for each shape of batch: hundreds of megabytes.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")

    def linear(inputs: Any, *, weight: Any, bias: Any) -> Any:
        return torch.nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()

    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = partial(linear, weight=layer.weight.data, bias=layer.bias.data)
