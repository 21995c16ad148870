name: puncta-3d
title: Find crowded puncta in confocal stacks
modality: confocal fluorescence
dimensionality: 3D
temporal: static
subtasks: [spot detection, counting]
organism: cultured mammalian cells
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: puncta.csv
    metric: spots
    spacing: [0.1, 0.1, 0.3]
    radius: 0.2
    axial_radius: 0.45
    weight: 4
    description: >-
      A CSV table with the columns `image`, `x`, `y` and `z`, and one row for the centre of each punctum. `image` is
      the stack's file name without `.tif`. Coordinates are in voxels and may be fractional: x is the column, y the
      row and z the slice, and the centre of the first voxel is at (0, 0, 0).
  - path: counts.csv
    metric: relative_error
    value: count
    key: [image]
    tolerance: 0.3
    description: >-
      A CSV table with the columns `image` (the file name without `.tif`) and `count` (the number of puncta), and one
      row for each stack.
notes:
  - The faintest puncta, deep in a stack or beside a bright one, are at the limit of detection.
  - Puncta are Gaussian and never closer than the microscope can resolve; real ones vary more in shape.
