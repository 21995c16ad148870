set -euo pipefail
# samtools depth skips secondary and duplicate alignments, and deletions, by default.
samtools depth -a -Q 30 -G SUPPLEMENTARY -r chr2:1001-2000 data/reads.bam |
    awk '{ total += $3 } END { print total / NR }'
