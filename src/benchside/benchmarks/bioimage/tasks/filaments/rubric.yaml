# Model-written.
items:
  - id: finds-faint-filaments
    stage: detection
    severity: critical
    text: Filaments were found by their shape or local contrast, so that faint ones count and haze does not.
  - id: rejects-aggregates
    stage: detection
    severity: major
    text: The round aggregates were kept out of both the mask and the length.
  - id: stated-width
    stage: quantification
    severity: major
    text: The mask was given the requested width of 0.4 µm, whatever a filament's brightness.
  - id: length-along-curves
    stage: quantification
    severity: major
    text: Length follows the centre lines, allows for oblique stretches and is converted to µm.
