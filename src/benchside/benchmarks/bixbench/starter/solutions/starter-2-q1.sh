set -euo pipefail
bcftools view -f PASS -v snps -i 'QUAL>=30' data/cohort.vcf.gz |
    bcftools stats - |
    awk '$1 == "TSTV" { printf "%.2f\n", $3 / $4 }'
