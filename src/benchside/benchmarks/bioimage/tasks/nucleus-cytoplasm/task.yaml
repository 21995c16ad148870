name: nucleus-cytoplasm
title: Nuclei and cytoplasm of crowded cells
modality: widefield fluorescence
dimensionality: 2D
temporal: static
subtasks: [segmentation]
organism: human
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: nuclei
    metric: instances
    measure: panoptic_quality
    weight: 2
    description: >-
      A folder with one label image for each field, named as its input (field_1.tif to field_4.tif). Each is a
      16-bit TIFF with axes Y, X and the input's height and width. The pixels of one nucleus share a positive
      integer that no other nucleus in the field has, and all other pixels are 0.
  - path: cytoplasm
    metric: instances
    measure: panoptic_quality
    weight: 3
    description: >-
      A folder of label images with the same names, size and type as those of the nuclei. The pixels of one cell's
      cytoplasm share a positive integer that no other cell in the field has, even if they are not all connected.
      Nuclei and bare glass are 0.
  - path: cytoplasm
    metric: dice
    description: >-
      The same folder, with no further files. Taken together, the non-zero pixels of each image are also the mask of
      all the cytoplasm in that field.
notes:
  - Cells meet without overlapping, and each has one nucleus. Real cultures are less tidy.
  - Dice cannot see merged cells, and a mask of the whole field earns over half of it, so it has a sixth of the weight.
