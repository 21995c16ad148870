items:
  - id: detects-against-local-background
    stage: detection
    severity: critical
    text: >-
      Molecules were detected frame by frame, by a criterion that follows the background as it varies over the field
      and fades over time.
  - id: sub-pixel-positions
    stage: quantification
    severity: critical
    text: Positions were estimated to a fraction of a pixel from the intensities, and converted to nanometres.
  - id: considers-overlap
    stage: detection
    severity: major
    text: Molecules that overlap in a frame were separated, or how often they overlap was measured and reported.
  - id: views-reconstruction
    stage: validation
    severity: minor
    text: The positions from all frames were rendered as one image, to see whether they form sharp structures.
