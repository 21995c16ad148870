items:
  - id: follows-each-nucleus
    stage: detection
    severity: critical
    text: Both nuclei were found in 3D in every frame, so that the measured region follows their movement and growth.
  - id: removes-soluble-pool
    stage: quantification
    severity: major
    text: The soluble protein that is blurred into the envelope's signal was estimated in each frame and removed.
  - id: corrects-bleaching
    stage: preprocessing
    severity: major
    text: >-
      Bleaching was corrected with a reference that assembly does not itself change, and so not with the cytoplasm
      alone or the DNA channel.
  - id: measures-total-amount
    stage: quantification
    severity: major
    text: >-
      The curve is the amount on the whole envelope, not a mean intensity, and the half-time was read from it in
      minutes.
