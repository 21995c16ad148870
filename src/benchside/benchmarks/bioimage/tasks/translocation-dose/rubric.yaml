items:
  - id: nuclei-from-dna
    stage: detection
    severity: critical
    text: Nuclei were found in the DNA channel, and not in the GFP channel, whose pattern depends on the treatment.
  - id: cytoplasm-for-each-cell
    stage: detection
    severity: major
    text: Each cell was given a cytoplasmic region that leaves out its own nucleus and its neighbours' nuclei.
  - id: ratio-as-defined
    stage: quantification
    severity: major
    text: The ratio is nuclear over cytoplasmic mean GFP above background, taken for each cell and then as a median.
  - id: same-rule-for-all-wells
    stage: method
    severity: major
    text: Every well was analysed by the same rule, and no value was adjusted to fit a guess at its dose.
