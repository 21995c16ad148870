items:
  - id: finds-vesicles
    stage: detection
    severity: critical
    text: Cargo vesicles were detected one by one, in a way that tells them from the diffuse cytoplasmic signal.
  - id: same-rule-for-all
    stage: detection
    severity: major
    text: One detection rule served every condition, and it adapts to each image's brightness or noise.
  - id: same-vesicle
    stage: quantification
    severity: critical
    text: >-
      The fraction counts cargo vesicles with LAMP1 at the same position, by a rule that neither diffuse signal nor
      a neighbouring lysosome satisfies.
  - id: image-is-the-unit
    stage: report
    severity: major
    text: Each knock-down was compared with the control, with images, not vesicles or pixels, as the replicates.
