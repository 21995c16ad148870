name: smfish-spots
title: Locate single mRNA molecules in an smFISH image
modality: single-molecule FISH
dimensionality: 2D
temporal: static
subtasks: [spot detection]
organism: human (293T cells)
source:
  accession: czbiohub-sf/instapipeline, datasets/smFISH_test
  licence: BSD-3-Clause
  credit: Image and annotation by the instapipeline project, Chan Zuckerberg Biohub.
  url: https://doi.org/10.1371/journal.pcbi.1009274
outputs:
  - path: spots.csv
    metric: spots
    radius: 2
    description: >-
      A CSV table with one row for each spot, and the columns `x` and `y`: its centre in pixels, where x is the column,
      y is the row, and the centre of the first pixel is 0.
notes:
  - >-
    The truth is 268 clicks on one image by one member of the instapipeline project, moved by 2 pixels in x and y as in
    its authors' notebook. Which faint spots count is that person's judgement.
  - The image and its annotation are public, so they may be in a model's training data.
