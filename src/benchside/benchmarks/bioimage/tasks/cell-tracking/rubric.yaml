items:
  - id: survives-bleaching
    stage: detection
    severity: critical
    text: The segmentation allows for bleaching and for differences between cells, so that dim nuclei are found late on.
  - id: separates-nuclei
    stage: detection
    severity: major
    text: Touching nuclei were separated, and not left as connected parts of one mask.
  - id: links-one-to-one
    stage: method
    severity: critical
    text: Nuclei were linked between frames by position, overlap or appearance, and no two continue the same track.
  - id: records-divisions
    stage: method
    severity: major
    text: Divisions were looked for, and each ends the mother's track and starts two tracks that name her as parent.
  - id: checks-lineage
    stage: validation
    severity: minor
    text: The track table was derived from the saved masks or checked against them, and its track counts were reported.
