name: smlm
title: Localise blinking single molecules
modality: single-molecule localisation microscopy
dimensionality: 2D
temporal: time-lapse
subtasks: [spot detection, localisation]
organism: cultured mammalian cells
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: localisations.csv
    metric: spots
    measure: f1_and_error
    radius: 120
    description: >-
      A CSV table with the columns `frame`, `x` and `y`, and one row for each molecule in each frame in which it is
      on. Frames count from 0. x and y are in nanometres: x runs along the columns and y down the rows, and the centre
      of the first pixel is at (0, 0).
notes:
  - Noise and overlapping molecules keep any analysis of the images below a score of 1.
  - The point-spread function is Gaussian and the stage does not drift, which is kinder than a real microscope.
