set -euo pipefail
# tabix writes its index beside the file, and data/ is read-only.
cp data/cohort.vcf.gz .
tabix -p vcf cohort.vcf.gz
tabix -h cohort.vcf.gz chr2:100000-400000 |
    bcftools view -f PASS -s P03 |
    bcftools view -H -i 'GT="het" & FMT/DP>=15' |
    wc -l
