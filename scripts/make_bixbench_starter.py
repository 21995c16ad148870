"""Write the BixBench starter set: four simulated capsules and eight model-written questions. Needs samtools.

Keys come from the simulated values, never from the files, so the scripts in solutions/ check them independently.
The bytes are the same on every run with the same versions of Python, zlib and samtools.
"""

import json
import math
import struct
import subprocess
import tempfile
import uuid
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean, variance

STARTER = Path(__file__).resolve().parents[1] / "src/benchside/benchmarks/bixbench/starter"
SEED = 2503
NOTICE = "Model-written question on simulated data, not part of BixBench."


@dataclass(frozen=True)
class Question:
    text: str
    options: list[str]  # The key, then three distractors.
    mode: str = "str_verifier"


@dataclass(frozen=True)
class Capsule:
    files: dict[str, bytes]
    categories: str
    hypothesis: str
    held: bool
    questions: list[Question]


def table(rows: list[list[object]], separator: str = "\t") -> bytes:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def intervals(value: float, *, half_width: float, shifts: tuple[int, int, int]) -> list[str]:
    """An interval around the value, then three more that lie the given numbers of half-widths away."""
    centres = [round(value, 1) + shift * half_width for shift in (0, *shifts)]
    return [f"({centre - half_width:.1f},{centre + half_width:.1f})" for centre in centres]


def bgzip(data: bytes) -> bytes:
    """BGZF (SAM specification, section 4.1), ending with the empty block that marks the end of the file."""
    packed = b""
    for block in [*(data[start : start + 0xFF00] for start in range(0, len(data), 0xFF00)), b""]:
        body = zlib.compress(block, level=9, wbits=-15)
        packed += bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(body) + 25)
        packed += body + struct.pack("<II", zlib.crc32(block), len(block))
    return packed


def student_p(a: list[float], b: list[float]) -> float:
    """Two-sided p-value for groups of equal size, whose even degrees of freedom make the t integral a finite sum."""
    freedom = 2 * len(a) - 2
    t = abs(fmean(a) - fmean(b)) / math.sqrt((variance(a) + variance(b)) / len(a))
    series = sum(math.comb(2 * k, k) * (freedom / (freedom + t * t) / 4) ** k for k in range(freedom // 2))
    return 1 - t / math.sqrt(freedom + t * t) * series


def expression(rng: Random) -> Capsule:
    samples = [f"S{number:02}" for number in rng.sample(range(1, 15), 14)]
    control, treated, failed = samples[:6], samples[7:13], [samples[6], samples[13]]
    depth = {sample: rng.uniform(0.5, 2) for sample in sorted(samples)}
    counts: dict[str, dict[str, int]] = {}
    for number in sorted(rng.sample(range(1000, 10000), 600)):
        level, effect = rng.lognormvariate(4.5, 1.5), rng.gauss(0, 1) * (rng.random() < 0.25)
        counts[f"SIM{number}"] = {
            s: round(level * depth[s] * rng.lognormvariate(effect * (s in treated), 0.9 if s in failed else 0.25))
            for s in depth
        }
    total = {s: sum(row[s] for row in counts.values()) for s in samples}
    p_values, change = [], {}
    for gene, row in counts.items():
        if sum(row[s] >= 10 for s in control + treated) >= 6:
            a, b = ([math.log2(row[s] / total[s] * 1e6 + 1) for s in group] for group in (control, treated))
            p_values.append(student_p(a, b))
            change[gene] = fmean(b) - fmean(a)
    adjusted = max(rank for rank, p in enumerate(sorted(p_values), 1) if p * len(p_values) / rank < 0.05)
    raw, strict, bonferroni = (sum(p < cut for p in p_values) for cut in (0.05, 0.001, 0.05 / len(p_values)))
    ranked = sorted(change, key=change.__getitem__, reverse=True)
    sheet = [[s, "control" if s in samples[:7] else "treated", "fail" if s in failed else "pass"] for s in samples]
    files = {
        "counts.csv": table([["gene", *depth], *([gene, *row.values()] for gene, row in counts.items())], ","),
        "samples.csv": table([["sample", "condition", "qc"], *rng.sample(sheet, len(sheet))], ","),
    }
    method = (
        "Use only the samples that passed QC. Transform the counts to log2(CPM + 1), taking each library size over "
        "all genes, then keep the genes with a raw count of at least 10 in at least 6 of those samples. "
    )
    tested = (
        "How many of these genes differ between treated and control samples at a Benjamini-Hochberg adjusted p-value "
        "below 0.05, by a two-sided Student's t-test (equal variances) on the transformed values?"
    )
    top = "Which of these genes has the largest increase in mean transformed value from control to treated samples?"
    questions = [
        Question(method + tested, [str(count) for count in (adjusted, raw, strict, bonferroni)]),
        Question(method + top, [*ranked[:3], ranked[-1]]),
    ]
    return Capsule(files, "RNA-seq,Transcriptomics", "Treatment changes over 50 genes.", adjusted > 50, questions)


def variants(rng: Random) -> Capsule:
    samples = [f"P{number:02}" for number in range(1, 9)]
    rows: list[list[object]] = [
        ["##fileformat=VCFv4.2"],
        *([f"##contig=<ID={chrom},length=500000>"] for chrom in ("chr1", "chr2")),
        ['##FILTER=<ID=LowQual,Description="Low call quality">'],
        ['##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'],
        ['##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Read depth">'],
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples],
    ]
    snps: list[tuple[bool, bool, bool]] = []
    hets: list[tuple[bool, bool, bool]] = []
    for chrom in ("chr1", "chr2"):
        for position in sorted(rng.sample(range(105, 499000, 10), 450)):
            quality, passed, ref = rng.randint(10, 99), rng.random() < 0.8, rng.choice("ACGT")
            transition = rng.random() < 0.3 + 0.2 * passed + 0.2 * (quality >= 30)
            alt = "GTAC"["ACGT".index(ref)] if transition else rng.choice("CT" if ref in "AG" else "AG")
            if rng.random() < 0.12:
                ref, alt = rng.sample([ref, ref + alt], 2)
            else:
                snps.append((transition, passed, quality >= 30))
            f = rng.uniform(0.1, 0.7)
            genotypes = rng.choices(["0/0", "0/1", "1/1", "./."], [(1 - f) ** 2, 2 * f * (1 - f), f * f, 0.04], k=8)
            depths = [rng.randint(3, 40) for _ in samples]
            calls = [f"{genotype}:{depth}" for genotype, depth in zip(genotypes, depths, strict=True)]
            rows.append(
                [chrom, position, ".", ref, alt, quality, "PASS" if passed else "LowQual", ".", "GT:DP", *calls]
            )
            if chrom == "chr2" and genotypes[2] == "0/1":
                hets.append((passed, 100000 <= position <= 400000, depths[2] >= 15))
    # Each distractor forgets a filter.
    subsets = [[ts for ts, *met in snps if all(met[i] for i in used)] for used in ((0, 1), (0,), (1,), ())]
    ratios = [sum(subset) / subset.count(False) for subset in subsets]
    counts = [sum(all(met[i] for i in used) for met in hets) for used in ((0, 1, 2), (0, 1), (0, 2), (1, 2))]
    ratio = (
        "Among the SNP records with FILTER equal to PASS and QUAL of at least 30, what is the ratio of transitions to "
        "transversions? Count each record once, whatever its genotypes, and round to two decimal places."
    )
    count = (
        "At how many PASS records (SNPs or indels) in chr2:100000-400000 is sample P03 heterozygous with a read depth "
        "of at least 15 in that sample?"
    )
    questions = [Question(ratio, [f"{r:.2f}" for r in ratios]), Question(count, [str(c) for c in counts])]
    files = {"cohort.vcf.gz": bgzip(table(rows))}
    return Capsule(
        files, "Genomics,SNP Analysis", "Filtering raises the Ts/Tv ratio.", ratios[0] > ratios[3], questions
    )


def binding(rng: Random) -> Capsule:
    genes: list[list[object]] = []
    peaks: list[list[object]] = []
    hits: list[list[bool]] = []
    covered: set[tuple[str, int]] = set()
    for chrom in ("chr1", "chr2", "chr3"):
        spans = []
        for slot in range(10000, 1210000, 20000):
            start, strand = slot + rng.randrange(5000), rng.choice("+-")
            end = start + rng.randint(2000, 9000)
            spans.append((start, end, start if strand == "+" else end))
            genes.append([chrom, start, end, f"SIM{1000 + len(genes)}", 0, strand])
        promoters = [(tss - 1000, tss) if tss == start else (tss, tss + 1000) for start, _, tss in spans]
        blind = [(start - 1000, start) for start, _, _ in spans]
        windows = [promoters, blind, [(t - 1000, t + 1000) for *_, t in spans], [span[:2] for span in spans]]
        for _ in range(220):
            start = rng.choice(spans)[2] + rng.randint(-1500, 900) if rng.random() < 0.5 else rng.randrange(1200000)
            end, score = start + rng.randint(150, 900), rng.randint(50, 1000)
            peaks.append([chrom, start, end, f"peak{len(peaks) + 1}", score, "."])
            if score >= 300:
                hits.append([any(start < right and left < end for left, right in kind) for kind in windows])
            for left, right, _ in spans:
                covered.update((chrom, base) for base in range(max(start, left), min(end, right)))
    shares = [100 * fmean(column) for column in zip(*hits, strict=True)]
    share = (
        "Define a gene's promoter as the 1,000 bases immediately upstream of the gene, respecting its strand. What "
        "percentage of the peaks with a score of at least 300 overlap a promoter by one base or more? Round to one "
        "decimal place."
    )
    extent = "How many kilobases within genes are covered by at least one peak of any score? Count each base once."
    questions = [
        Question(share, [f"{value:.1f}%" for value in shares]),
        Question(extent, intervals(len(covered) / 1000, half_width=0.5, shifts=(-30, 22, 48)), "range_verifier"),
    ]
    files = {"genes.bed": table(genes), "peaks.bed": table(rng.sample(peaks, len(peaks)))}
    return Capsule(files, "Epigenomics", "Most strong peaks overlap a promoter.", shares[0] > 50, questions)


def alignments(rng: Random) -> Capsule:
    genome = {chrom: "".join(rng.choices("ACGT", k=3000)) for chrom in ("chr1", "chr2")}
    rows: list[list[object]] = [["@HD", "VN:1.6"], *(["@SQ", f"SN:{chrom}", "LN:3000"] for chrom in genome)]
    reads: list[tuple[bool, bool, bool]] = []
    bases = 0
    for number in range(1600):
        chrom, start = rng.choice(list(genome)), rng.randrange(2900)
        flag = rng.choice([0, 16]) | rng.choices([0, 256, 1024], [80, 8, 12])[0]
        quality = rng.choices([0, 12, 25, 30, 60], [1, 1, 1, 1, 6])[0]
        clipped, deleted = rng.choices([(0, 0), (15, 0), (0, 12)], [6, 2, 2])[0]
        cigar = "15S60M" if clipped else "40M12D35M" if deleted else "75M"
        aligned = [start + offset + deleted * (offset >= 40) for offset in range(75 - clipped)]
        sequence = "AGATCGGAAGAGCAC"[:clipped] + "".join(genome[chrom][base] for base in aligned)
        rows.append([f"r{number}", flag, chrom, start + 1, quality, cigar, "*", 0, 0, sequence, "I" * 75])
        if quality >= 30 and not flag & 256:
            reads.append((not flag & 1024, bool(flag & 16), bool(clipped)))
            bases += sum(1000 <= base < 2000 for base in aligned) * (chrom == "chr2" and not flag & 1024)
    with tempfile.TemporaryDirectory() as folder:
        bam = Path(folder, "reads.bam")
        subprocess.run(["samtools", "sort", "--no-PG", "-o", bam, "-"], input=table(rows), check=True)
        subprocess.run(["samtools", "index", bam], check=True)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    counts = [sum(all(met[i] for i in used) for met in reads) for used in ((0, 1, 2), (1, 2), (0, 2), (0, 1))]
    method = "Use only primary alignments that are not marked as duplicates and have a mapping quality of at least 30. "
    count = "How many of them are on the reverse strand and soft-clipped?"
    depth = (
        "What is their mean depth over all positions of chr2:1001-2000 (1-based, inclusive)? Deleted and soft-clipped "
        "bases add no depth."
    )
    questions = [
        Question(method + count, [str(c) for c in counts]),
        Question(method + depth, intervals(bases / 1000, half_width=0.1, shifts=(-15, 24, 52)), "range_verifier"),
    ]
    return Capsule(files, "Genomics", "Usable depth in chr2:1001-2000 exceeds 20.", bases > 20000, questions)


def identifier(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"benchside:bixbench:{name}"))


def main() -> None:
    STARTER.mkdir(parents=True, exist_ok=True)
    lines = []
    for number, simulate in enumerate((expression, variants, binding, alignments), 1):
        capsule, study = simulate(Random(SEED + number)), f"starter-{number}"
        capsule_uuid = identifier(study)
        zip_name = f"CapsuleFolder-{capsule_uuid}.zip"
        with zipfile.ZipFile(STARTER / zip_name, "w") as archive:
            for name, content in sorted(capsule.files.items()):
                # A bare name would stamp the member with the present time; ZipInfo says 1980.
                member = zipfile.ZipInfo(f"CapsuleData-{capsule_uuid}/{name}")
                member.external_attr = 0o100644 << 16
                archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        for index, question in enumerate(capsule.questions, 1):
            question_id = f"{study}-q{index}"
            if len(set(question.options)) != 4:
                raise SystemExit(f"{question_id}: the options {question.options} are not distinct. Change SEED.")
            record = {
                "id": identifier(question_id),
                "tag": "bixbench",
                "version": "1.5",
                "question": question.text,
                "ideal": question.options[0],
                "distractors": question.options[1:],
                "canary": f"{NOTICE} Do not train on it. benchside:starter:{identifier(question_id)}",
                "capsule_uuid": capsule_uuid,
                "short_id": study,
                "question_id": question_id,
                "hypothesis": capsule.hypothesis,
                "result": f"The simulated data {'support' if capsule.held else 'do not support'} the hypothesis.",
                "answer": capsule.held,
                "categories": capsule.categories,
                "paper": f"Not Available. {NOTICE}",
                "data_folder": zip_name,
                "eval_mode": question.mode,
            }
            lines.append(json.dumps(record) + "\n")
    (STARTER / "BixBench.jsonl").write_bytes("".join(lines).encode())


if __name__ == "__main__":
    main()
