name: assembly-kinetics
title: Time the assembly of nuclear pores after mitosis
modality: two-channel confocal fluorescence
dimensionality: 3D
temporal: time-lapse
subtasks: [segmentation, tracking, kinetics]
organism: cultured mammalian cells
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: half_times.csv
    metric: relative_error
    value: half_time_min
    key: [movie, nucleus]
    tolerance: 0.2
    weight: 3
    description: >-
      A CSV table with the columns `movie`, `nucleus` and `half_time_min`, and one row for each daughter nucleus.
      `movie` is the file name without `.tif`. `nucleus` is `left` for the one at the lower x (column) and `right`
      for the other. The half-time is in minutes after the first frame.
  - path: curves.csv
    metric: relative_error
    value: assembled
    key: [movie, nucleus, frame]
    scale: 1
    tolerance: 0.1
    description: >-
      A CSV table with the columns `movie`, `nucleus` (both as in `half_times.csv`), `frame` and `assembled`, and one
      row for each nucleus in each of the frames 1 to 18, counting from 0. `assembled` is the normalised assembly
      curve. Frames 0 and 19, where it is 0 and 1 by definition, may be left out.
notes:
  - The score rests on eight nuclei, and one typical curve handed in for them all earns about a quarter of it.
  - The cells stay inside the stack and their total protein is constant, which real recordings seldom guarantee.
