set -euo pipefail
samtools view -q 30 -f REVERSE -F UNMAP,SECONDARY,SUPPLEMENTARY,DUP data/reads.bam |
    awk '$6 ~ /S/ { clipped++ } END { print clipped }'
