name: translocation-dose
title: Measure nuclear translocation in a blinded dose series
modality: fluorescence, two channels
dimensionality: 2D
temporal: static
subtasks: [segmentation, intensity quantification]
organism: human (U2OS cells)
source:
  accession: BBBC013v1, rows A to D, from the test data of CellProfiler/CellProfiler
  licence: CC-BY-3.0
  credit: >-
    Image set BBBC013v1, Ilya Ravkin, Broad Bioimage Benchmark Collection (Ljosa et al., Nature Methods 2012).
    Benchside renames the wells and stacks their two channels.
  url: https://bbbc.broadinstitute.org/BBBC013
outputs:
  - path: ratios.csv
    metric: rank_order
    value: ratio
    key: [sample]
    description: >-
      A CSV table with one row for each image, and the columns `sample` (the file's name without `.tif`, such as
      `sample_01`) and `ratio` (the well's nuclear to cytoplasmic ratio of GFP, without a unit).
notes:
  - >-
    The only truth is the experimenter's plate design. The score says whether the ratios rise with the withheld dose,
    not whether their values or the outlines are right. Doses of 31.25 nM and above, where Benchside's own measurement
    levels off, are not compared with each other. Wells also vary by chance, so a faultless analysis may score under 1.
  - >-
    The reporter is FKHR-GFP, not NF-kB. The set was identified as BBBC013 by its file names, layout and response, and
    its licence and doses were read second-hand. It is public, so it may be in a model's training data.
