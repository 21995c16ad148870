"""GEN's published figures, record by record from the stock libraries: the yardstick for `gen_scoring.py`."""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from keybert import KeyBERT
from nltk import word_tokenize
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sentence_transformers import SentenceTransformer, util

from benchside.benchmarks.bioprobench.published import GEN_METRICS, protocol_text


def plain_scores(records: list[dict[str, Any]]) -> dict[str, float]:
    steps_model = SentenceTransformer("sentence-transformers/all-mpnet-base-v2")
    keywords_model = KeyBERT(SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"))
    rouge = RougeScorer(["rougeL"], use_stemmer=True)
    rows = []
    for record in records:
        if record["generated_response"] is None:
            continue
        reference, text = " ".join(record["output"]), protocol_text(record["generated_response"])
        truth, result = word_tokenize(reference.lower()), word_tokenize(text.lower())
        wanted, got = ({word for word, _ in keywords_model.extract_keywords(t, top_n=64)} for t in (reference, text))
        p, r = (len(wanted & got) / len(got), len(wanted & got) / len(wanted)) if wanted and got else (0, 0)
        recall, precision = 0.0, 1.0
        if lines := [line.strip() for line in text.split("\n") if line.strip()]:
            same = util.cos_sim(steps_model.encode(record["output"]), steps_model.encode(lines)).numpy() >= 0.7
            recall, precision = float(same.any(axis=1).mean()), float(same.any(axis=0).mean())
        bleu = sentence_bleu([truth], result, weights=(0.5, 0.5), smoothing_function=SmoothingFunction().method1)
        rouge_l = rouge.score(reference, text)["rougeL"].fmeasure
        rows.append((bleu, meteor_score([truth], result), rouge_l, 2 * p * r / (p + r + 1e-8), recall, precision))
    return dict(zip(GEN_METRICS, map(fmean, zip(*rows, strict=True)), strict=True))


if __name__ == "__main__":
    print(json.dumps(plain_scores(json.loads(Path(sys.argv[1]).read_bytes()))))
