set -euo pipefail
awk -v OFS='\t' '$6 == "+" { print $1, $2 - 1000, $2 } $6 == "-" { print $1, $3, $3 + 1000 }' data/genes.bed > promoters.bed
awk '$5 >= 300' data/peaks.bed |
    bedtools intersect -c -a - -b promoters.bed |
    awk '$NF > 0 { hits++ } END { printf "%.1f%%\n", 100 * hits / NR }'
