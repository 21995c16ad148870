name: vessels-3d
title: Vessel masks and vascular volume fraction
modality: two-photon fluorescence
dimensionality: 3D
temporal: static
subtasks: [vessel segmentation, morphometry]
organism: mouse
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: masks
    description: >-
      A folder with one single-channel TIFF stack for each input stack, with the same file name and shape (Z, Y, X).
      A voxel is non-zero if its centre lies in the lumen of a vessel, and 0 otherwise.
    metric: dice
    weight: 2
  - path: volume_fraction.csv
    description: >-
      A CSV table with a header and one row for each stack. Columns: `stack` (the file name without `.tif`) and
      `vessel_percent` (the percentage of the whole stack's volume that is vessel lumen, from 0 to 100).
    metric: relative_error
    value: vessel_percent
    key: [stack]
    tolerance: 0.25
notes:
  - The vessels are trees of round tubes with blind ends, and cast no shadows. Real networks are less regular.
  - Dice is ruled by the wide vessels and does not see whether thin ones stay connected.
