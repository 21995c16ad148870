# Model-written.
items:
  - id: withstands-flicker
    stage: preprocessing
    severity: major
    text: Changes in lamp brightness between frames were corrected, or the method does not depend on them.
  - id: finds-the-fronts
    stage: detection
    severity: critical
    text: The gap was told from the cells by texture, edges or another cue than grey level alone.
  - id: ignores-debris
    stage: detection
    severity: major
    text: Debris and grooves in the gap were counted as open area, and smooth patches within a sheet were not.
  - id: speed-of-one-front
    stage: quantification
    severity: critical
    text: The speed is that of one front, fitted over all frames, with 2 µm pixels and 30 minutes a frame.
  - id: checks-time-course
    stage: validation
    severity: minor
    text: The open area or the fronts were examined over time for jumps or failed frames.
