name: squares
title: Two squares
modality: fluorescence
dimensionality: 2D
temporal: static
subtasks: [segmentation, counting]
organism: human
source: {accession: unpublished, licence: private}
outputs:
  - path: masks
    description: One mask for each image, under its name.
    metric: dice
    weight: 3
  - path: count.csv
    description: One row, with the column count.
    metric: relative_error
    value: count
