items:
  - id: finds-dim-cells
    stage: detection
    severity: critical
    text: The segmentation allows for cells that differ in brightness, so that dim nuclei and dim cytoplasm are kept.
  - id: separates-nuclei
    stage: detection
    severity: major
    text: Touching nuclei were separated, and not left as connected parts of one mask.
  - id: divides-cytoplasm
    stage: detection
    severity: critical
    text: The cytoplasm was found in the GFP channel and shared out so that each cell has one nucleus.
  - id: excludes-nuclei
    stage: quantification
    severity: major
    text: The saved cytoplasm labels leave out the pixels of the nuclei.
