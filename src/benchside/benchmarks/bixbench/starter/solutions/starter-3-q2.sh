set -euo pipefail
bedtools intersect -a data/peaks.bed -b data/genes.bed |
    bedtools sort -i - |
    bedtools merge -i - |
    awk '{ bases += $3 - $2 } END { print bases / 1000 }'
