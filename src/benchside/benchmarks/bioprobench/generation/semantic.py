"""GEN's two embedding measures: shared keywords, and which steps mean the same."""

import json
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchside.benchmarks.bioprobench.generation.comparison import Pair
from benchside.benchmarks.bioprobench.generation.encoder import KEYWORD_MODEL, STEP_MODEL, Checkpoint, Vector, embed
from benchside.benchmarks.bioprobench.generation.store import Store

KEYWORDS = 64
SAME_STEP = 0.7


def step_matches(pairs: Sequence[Pair], store: Store) -> list[list[list[int]]]:
    """For each pair and each generated line, the reference steps within a cosine of `SAME_STEP`."""
    comparable = [pair for pair in pairs if pair.steps and pair.lines]
    vectors = _kept(STEP_MODEL, (step for pair in comparable for step in pair.steps), store)
    vectors |= embed(STEP_MODEL, {line for pair in comparable for line in pair.lines} - vectors.keys())
    matches = []
    for pair in pairs:
        if pair.steps and pair.lines:
            cosines = _stack(pair.lines, vectors) @ _stack(pair.steps, vectors).T
            matches.append([np.flatnonzero(row >= SAME_STEP).tolist() for row in cosines])
        else:
            matches.append([[] for _ in pair.lines])
    return matches


def keyword_f1(pairs: Sequence[Pair], store: Store) -> list[float]:
    references = {pair.reference_text for pair in pairs}
    keywords = {text: set(json.loads(kept)) for text, kept in store.get("keywords", references).items()}
    new = _keywords((references | {pair.generated for pair in pairs}) - keywords.keys(), store)
    store.put("keywords", {text: json.dumps(sorted(new[text])).encode() for text in references & new.keys()})
    keywords |= new
    return [_f1(keywords[pair.reference_text], keywords[pair.generated]) for pair in pairs]


def _keywords(texts: set[str], store: Store) -> dict[str, set[str]]:
    """KeyBERT's choice: the candidates nearest to the whole text. Where all are chosen, none is embedded."""
    analyse = CountVectorizer(stop_words="english").build_analyzer()
    keywords = {text: set(analyse(text)) for text in texts}
    long = [text for text in texts if len(keywords[text]) > KEYWORDS]
    words = _kept(KEYWORD_MODEL, (word for text in long for word in keywords[text]), store)
    for text, whole in embed(KEYWORD_MODEL, long).items():
        candidates = sorted(keywords[text])
        nearest = np.argsort(_stack(candidates, words) @ whole)[-KEYWORDS:]
        keywords[text] = {candidates[index] for index in nearest}
    return keywords


def _f1(reference: set[str], generated: set[str]) -> float:
    if not reference or not generated:
        return 0.0
    shared = len(reference & generated)
    precision, recall = shared / len(generated), shared / len(reference)
    return 2 * precision * recall / (precision + recall + 1e-8)


def _kept(model: Checkpoint, texts: Iterable[str], store: Store) -> dict[str, Vector]:
    """Embeddings of texts that other runs will meet again."""
    wanted = set(texts)
    stored = store.get(model.revision, wanted)
    new = embed(model, wanted - stored.keys())
    store.put(model.revision, {text: vector.tobytes() for text, vector in new.items()})
    return new | {text: np.frombuffer(kept, dtype=np.float32) for text, kept in stored.items()}


def _stack(texts: Sequence[str], vectors: dict[str, Vector]) -> Vector:
    return np.stack([vectors[text] for text in texts])
