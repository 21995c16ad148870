"""Opening a model through Inspect, and asking it once, with no retry beneath ours."""

import base64
import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from benchside.core import extras
from benchside.core.errors import EndpointError
from benchside.core.prompts import Movie, Picture, Prompt
from benchside.core.secrets import redact
from benchside.core.settings import ModelSpec, RequestLimits

if TYPE_CHECKING:
    from inspect_ai.model import ChatMessageUser, Content, Model, ModelOutput

CONNECTIONS = 16
LOCAL_BATCH = 8
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_RICH_MARKUP = re.compile(r"\[/?(?:bold|blue|red|italic)[^\]]*\]")


def is_in_process(spec: ModelSpec) -> bool:
    return spec.provider == "hf"


def connections(spec: ModelSpec, limits: RequestLimits) -> int:
    if is_in_process(spec):
        return (limits.max_connections or LOCAL_BATCH) * max(1, len(spec.gpus))
    return limits.max_connections or CONNECTIONS


def local_name(spec: ModelSpec) -> str:
    """The hub id or folder of an `hf/` model."""
    return str(spec.args.get("model_path") or spec.name.removeprefix("hf/"))


def open_model(spec: ModelSpec, limits: RequestLimits, *, seed: int | None = None, vision: bool = False) -> "Model":
    """Makes no request to a hosted model. With `vision`, it will be shown pictures or video."""
    if is_in_process(spec):
        extras.require("local", f"Running {spec.name} on this machine")
        if vision:
            from benchside.engine.local import open_vision

            own = replace(spec, args={name: value for name, value in spec.args.items() if name != "model_path"})
            return open_vision(local_name(spec), own, limits.max_connections or LOCAL_BATCH, seed)
    with _no_garbage_collection():
        from inspect_ai.model import GenerateConfig, get_model

        try:
            settings, args = _in_process(spec, seed) if is_in_process(spec) else (spec.generation, dict(spec.args))
            if spec.provider.startswith("openai-api/"):
                args.setdefault("strict_tools", False)  # strict schemas cannot have optional arguments
            config = GenerateConfig(**settings, max_connections=connections(spec, limits))
            model = get_model(
                spec.name, config=config, base_url=spec.base_url, api_key=_api_key(spec), memoize=False, **args
            )
        except Exception as error:
            cause = " ".join(_RICH_MARKUP.sub("", str(error)).split()).removeprefix("ERROR: ")
            raise EndpointError(
                redact(f"Cannot use {spec.name}: {cause}", spec.secrets)
                + "\nModels are named as in Inspect: openai/NAME, anthropic/NAME, hf/ORG/NAME, or "
                "openai-api/local/NAME with --base-url."
            ) from None
    config = model.config
    config.max_tokens = config.max_tokens or model.api.max_tokens_for_config(config) or model.api.max_tokens()
    # The OpenAI, Anthropic and Groq SDKs would each repeat a request twice more beneath us.
    sdk = getattr(model.api, "client", None)
    if sdk is not None and hasattr(sdk, "max_retries"):
        sdk.max_retries = 0
        sdk.timeout = limits.timeout + 1
    return model


async def generate(model: "Model", prompt: Prompt) -> "ModelOutput":
    """One request, straight to Inspect's provider.

    `Model.generate` would add a retry loop and a transcript that we have no use for, at twice the CPU.
    """
    if answer := getattr(model.api, "answer", None):  # our own provider, whose prompts Inspect's types cannot hold
        return output_of(await answer(prompt))
    return output_of(await model.api.generate([message_of(prompt)], [], "none", model.config.model_copy()))


def message_of(prompt: Prompt) -> "ChatMessageUser":
    from inspect_ai.model import ChatMessageUser

    return ChatMessageUser(content=_encodable(prompt) if isinstance(prompt, str) else _content(prompt))


def _encodable(text: str) -> str:
    """An undecodable file name, or half an emoji in a reply, must not make a request impossible to send."""
    return text.encode(errors="replace").decode()


def _content(parts: Prompt) -> "list[Content]":
    from inspect_ai.model import ContentImage, ContentText, ContentVideo

    def data(mime_type: str, content: bytes) -> str:
        return f"data:{mime_type};base64,{base64.b64encode(content).decode()}"

    content: list[Content] = []
    for number, part in enumerate(parts, 1):
        if isinstance(part, str):
            content.append(ContentText(text=_encodable(part), cache_breakpoint=number == len(parts) - 1 or None))
        elif isinstance(part, Picture):
            content.append(ContentImage(image=data(part.mime_type, part.content)))
        else:
            assert isinstance(part, Movie), "decoded frames are only for a model in this process"
            content.append(ContentVideo(video=data("video/mp4", part.content), format="mp4"))
    return content


def output_of(result: "ModelOutput | tuple[ModelOutput | Exception, Any]") -> "ModelOutput":
    """A provider returns some of its errors instead of raising them."""
    output = result[0] if isinstance(result, tuple) else result
    if isinstance(output, Exception):
        raise output
    # Inspect reports these reasons as "unknown", like that of a server which gives none.
    response = result[1].response if isinstance(result, tuple) else None
    for choice in (response or {}).get("choices") or ():
        if choice.get("finish_reason") in _BROKEN_OFF:
            output.error = f"the server broke off the reply ({choice['finish_reason']})"
    return output


def context_full(model: "Model", message: str) -> "ModelOutput":
    """What Inspect itself returns for the overflow errors that it knows."""
    from inspect_ai.model import ModelOutput

    return ModelOutput.from_content(model.name, message, stop_reason="model_length")


def _api_key(spec: ModelSpec) -> str | None:
    """Inspect insists on a key, and most servers that people run themselves have none."""
    if spec.api_key or not spec.provider.startswith("openai-api/"):
        return spec.api_key
    service = spec.provider.partition("/")[2].upper().replace("-", "_")
    return None if os.environ.get(f"{service}_API_KEY") else "none"


def _in_process(spec: ModelSpec, seed: int | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Greedy unless a temperature above 0 is given. Inspect picks the GPU if there is one."""
    import torch

    settings = spec.generation | {"seed": seed}
    args: dict[str, Any] = {"do_sample": bool(spec.temperature)}
    if not spec.temperature:
        settings.pop("temperature", None)
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        args["dtype"] = "float32"  # most CPUs only emulate the half precision that checkpoints are saved in
    return settings, args | dict(spec.args)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """These imports build millions of lasting objects, and collecting among them doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # Together these move everything to the oldest generation, which spares two walks over it.
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()
