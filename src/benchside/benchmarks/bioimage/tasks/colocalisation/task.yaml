name: colocalisation
title: Cargo in lysosomes after knock-downs
modality: confocal fluorescence
dimensionality: 2D
temporal: static
subtasks: [spot detection, colocalisation]
organism: human
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: colocalisation.csv
    metric: relative_error
    value: fraction
    key: [image]
    scale: 1
    tolerance: 0.12
    description: >-
      A CSV table with a header and one row for each image. Its columns are `image` (the file name, such as
      siA_3.tif), `condition` (the part of the name before the underscore) and `fraction` (the share of that
      image's cargo vesicles that carry LAMP1, from 0 to 1).
  - path: colocalisation.csv
    metric: direction
    value: fraction
    group: condition
    key: [image]
    comparisons:
      - [siA, control]
      - [siB, control]
      - [siC, control]
      - [siD, control]
      - [siE, control]
      - [siF, control]
      - [siG, control]
    description: >-
      The same table, with no further columns. Its values will also be used to compare each knock-down with the
      control, so report them as measured, not normalised or averaged by condition.
notes:
  - Each true difference is large, and conditions that do not differ have matched values, so no call is borderline.
  - Two of the seven comparisons are truly "no difference", so random values earn about 2/7 on the comparisons.
