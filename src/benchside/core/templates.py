"""The prompts that ship with Benchside, as text files beside the code that fills them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path


def templates_beside(module_file: str) -> Callable[[str], str]:
    """A function from a name to the text of `prompts/<name>.txt` in that module's folder."""
    folder = Path(module_file).parent / "prompts"
    return cache(lambda name: (folder / f"{name}.txt").read_text(encoding="utf-8"))
