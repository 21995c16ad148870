items:
  - id: detects-at-spot-scale
    stage: detection
    severity: critical
    text: Spots were found against their local background at the scale of a few pixels, not by raw brightness alone.
  - id: justifies-cut-off
    stage: detection
    severity: major
    text: The cut-off between spots and texture rests on the data, such as the noise level, a histogram or a sweep.
  - id: resolves-close-spots
    stage: detection
    severity: minor
    text: The least spacing between detections lets spots a few pixels apart be reported separately.
  - id: coordinates-as-asked
    stage: quantification
    severity: major
    text: The column was written as x and the row as y, in pixels counted from 0.
