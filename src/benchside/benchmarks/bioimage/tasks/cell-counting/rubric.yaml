items:
  - id: counts-touching-nuclei-apart
    stage: detection
    severity: critical
    text: A step tells touching nuclei apart, so that a clump is not counted once.
  - id: keeps-dim-and-edge-nuclei
    stage: detection
    severity: major
    text: Nuclei at the edge were counted, and a few very bright objects did not set a threshold that loses dim nuclei.
  - id: rejects-non-nuclei
    stage: detection
    severity: minor
    text: Specks or debris were excluded by a stated rule, or shown not to affect the counts.
  - id: counts-match-centres
    stage: quantification
    severity: major
    text: Each image's count comes from the same detections as its listed centres.
