items:
  - id: nuclei-from-marker
    stage: detection
    severity: critical
    text: Nuclei were found in the marker channel, not in p65, in a way that keeps dim ones and separates touching ones.
  - id: own-cytoplasm
    stage: detection
    severity: major
    text: Each cell's cytoplasm was sampled near its own nucleus, and excludes every nucleus.
  - id: local-background-before-ratio
    stage: quantification
    severity: critical
    text: A background that varies over the field was taken off both compartments before they were divided.
  - id: ratio-per-cell
    stage: quantification
    severity: major
    text: Ratios were computed cell by cell and then averaged, and not from pixels pooled over the field.
  - id: follows-cells
    stage: quantification
    severity: major
    text: Each peak comes from one cell that was followed through the film, with masks that allow for its movement.
