items:
  - id: allows-for-anisotropy
    stage: method
    severity: major
    text: Smoothing, distances or the model's settings allow for slices that are 2.18 times as far apart as pixels.
  - id: objects-are-3d
    stage: detection
    severity: critical
    text: Each nucleus is one object through its slices, and a step keeps neighbouring nuclei apart, also along z.
  - id: outlines-dim-nuclei
    stage: detection
    severity: major
    text: The method allows for differences in brightness, so that dim nuclei are not lost nor bright ones swollen.
  - id: excludes-polar-bodies
    stage: detection
    severity: minor
    text: Polar bodies and specks were excluded by a stated rule, or shown to be absent from the result.
