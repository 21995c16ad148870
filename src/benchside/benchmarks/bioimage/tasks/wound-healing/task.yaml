name: wound-healing
title: Front speed in a scratch assay
modality: phase contrast
dimensionality: 2D
temporal: time-lapse
subtasks: [segmentation, kinetics]
organism: dog (MDCK-like cells)
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: speeds.csv
    description: >-
      A CSV table with a header and one row for each movie. Columns: `movie` (the file name without `.tif`) and
      `speed_um_per_h` (the speed of one front in µm/h, positive when the gap closes).
    metric: relative_error
    value: speed_um_per_h
    key: [movie]
    tolerance: 0.2
    weight: 2
  - path: open_area.csv
    description: >-
      A CSV table with a header and one row for each frame of each movie. Columns: `movie` (the file name without
      `.tif`), `frame` (a whole number, 0 for the first frame) and `area_um2` (the open area in µm²).
    metric: relative_error
    value: area_um2
    key: [movie, frame]
    tolerance: 0.15
notes:
  - Phase contrast is approximated by a band-pass filter. The sheets stretch at a steady pace, and no cell divides.
  - Only areas and speeds are scored, not outlines, so errors along a front can cancel.
