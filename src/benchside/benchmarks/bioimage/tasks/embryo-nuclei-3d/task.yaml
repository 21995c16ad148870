name: embryo-nuclei-3d
title: Outline the nuclei of mouse embryos in 3D
modality: fluorescence z-stack
dimensionality: 3D
temporal: static
subtasks: [instance segmentation]
organism: mouse (early embryos)
source:
  accession: funalab/QCANet, example_datasets (the makers' full set is BBBC050)
  licence: MIT
  credit: Images and ground truth by the Funahashi Lab., Keio University.
  url: https://github.com/funalab/QCANet
outputs:
  - path: labels
    metric: instances
    measure: panoptic_quality
    description: >-
      A folder with one label stack for each input, under the same name (`embryo_a.tif`, `embryo_b.tif`). Each is an
      integer TIFF with axes ZYX and the shape of its input: 0 for background, and a different positive number for each
      nucleus, which is the same in all of its slices.
notes:
  - >-
    There are only 2 stacks and 24 nuclei. The truth is the connected parts of the Funahashi Lab.'s training masks,
    which are described only second-hand as manual.
  - The images and masks are public training data, so a model or a pretrained segmenter may have seen them.
