"""What makes a question's result doubtful: a disputed key, or a need for particular software or the network."""

import re

from benchside.core.trials import NETWORK

DISPUTED = "disputed key"
# From third parties' audits of v1.5, which docs/bixbench.md lists. Every question of study bix-49 is disputed too.
_DISPUTED_IDS = {
    *("bix-1-q1", "bix-8-q3", "bix-8-q6", "bix-8-q7", "bix-13-q1"),
    *("bix-16-q1", "bix-26-q5", "bix-31-q2", "bix-52-q3", "bix-53-q4"),
}


def _program(*names: str) -> str:
    return " || ".join(f"command -v {name}" for name in names)


def _r(package: str) -> str:
    return f"Rscript -e 'quit(status = !nzchar(system.file(package = \"{package}\")))'"


def _python(*modules: str) -> str:
    found = "all(map(importlib.util.find_spec, sys.argv[1:]))"
    return f"python3 -c 'import importlib.util, sys; sys.exit(not {found})' {' '.join(modules)}"


# name -> how a question mentions it (None: every question may call for it), and how to tell that it is installed
_SOFTWARE = {
    "samtools": (None, _program("samtools")),
    "bcftools": (None, _program("bcftools")),
    "bedtools": (None, _program("bedtools")),
    "tabix": (None, _program("tabix")),
    "scientific Python": (None, _python("numpy", "scipy", "pandas")),
    "DESeq2": (r"\bDESeq", _r("DESeq2")),
    "PyDESeq2": (r"\bpydeseq", _python("pydeseq2")),
    "apeglm": (r"apeglm", _r("apeglm")),
    "edgeR": (r"\bedgeR\b", _r("edgeR")),
    "limma": (r"\blimma\b", _r("limma")),
    "clusterProfiler": (r"clusterProfiler|enrichGO|enrichKEGG", _r("clusterProfiler")),
    "gseapy": (r"gseapy", _python("gseapy")),
    "PhyKIT": (r"phykit", _program("phykit")),
    "ClipKIT": (r"clipkit", _program("clipkit")),
    "MAFFT": (r"\bmafft", _program("mafft")),
    "IQ-TREE": (r"\biq-?tree", _program("iqtree", "iqtree2", "iqtree3")),
    "BUSCO": (r"\bbusco", _program("busco")),
    "BWA": (r"\bbwa\b", _program("bwa", "bwa-mem2")),
    "GATK": (r"\bgatk|HaplotypeCaller", _program("gatk")),
    "Trimmomatic": (r"trimmomatic", _program("trimmomatic", "TrimmomaticPE")),
    "MAGeCK": (r"mageck", _program("mageck")),
}
PROBES = {name: probe for name, (_, probe) in _SOFTWARE.items()}
# Live databases, and gene-set libraries that gseapy downloads by name.
_ONLINE = re.compile(r"KEGG|Enrichr|Reactome|WikiPathways|GO_\w+_20\d\d|gseapy", re.IGNORECASE)


def is_disputed(question_id: str) -> bool:
    return question_id in _DISPUTED_IDS or question_id.startswith("bix-49-")


def needs(question: str) -> tuple[str, ...]:
    named = [name for name, (words, _) in _SOFTWARE.items() if words and re.search(words, question, re.IGNORECASE)]
    return (*named, *[NETWORK] * bool(_ONLINE.search(question)))
