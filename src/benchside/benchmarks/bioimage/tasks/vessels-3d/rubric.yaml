# Model-written.
items:
  - id: corrects-depth
    stage: preprocessing
    severity: critical
    text: The fading with depth was corrected, or the segmentation adapts to it.
  - id: respects-anisotropy
    stage: method
    severity: major
    text: Filters and distances along z allow for slices being twice as far apart as pixels.
  - id: keeps-calibre
    stage: detection
    severity: major
    text: Thin and wide vessels were both segmented in 3D as filled lumens, with edges set by the local signal.
  - id: rejects-cells
    stage: detection
    severity: major
    text: The bright round cells were told from vessels and left out.
  - id: checks-deep-slices
    stage: validation
    severity: minor
    text: The mask was checked in the deep part of a stack, and not only in a projection along z.
