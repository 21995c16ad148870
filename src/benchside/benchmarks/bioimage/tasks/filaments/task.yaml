name: filaments
title: Microtubule masks and total length
modality: widefield fluorescence
dimensionality: 2D
temporal: static
subtasks: [filament segmentation, morphometry]
organism: human
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: masks
    description: >-
      A folder with one single-channel TIFF for each input image, with the same file name and shape (Y, X). A pixel is
      non-zero if its centre is within 0.2 µm (2 pixels) of a microtubule's centre line, and 0 otherwise.
    metric: dice
  - path: lengths.csv
    description: >-
      A CSV table with a header and one row for each image. Columns: `image` (the file name without `.tif`) and
      `length_um` (the summed length of all its microtubules in µm).
    metric: relative_error
    value: length_um
    key: [image]
    tolerance: 0.3
notes:
  - The mask is a band 4 pixels wide, so a centre line that is off by less than a pixel already costs Dice.
  - The true length counts each filament in full, even where two run too close together to be told apart.
