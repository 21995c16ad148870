name: nfkb-translocation
title: NF-κB translocation after TNF
modality: widefield fluorescence
dimensionality: 2D
temporal: time-lapse
subtasks: [segmentation, intensity measurement, tracking]
organism: human
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: time_course.csv
    metric: relative_error
    value: ratio
    key: [condition, time_min]
    tolerance: 0.2
    weight: 3
    description: >-
      A CSV table with a header and one row for each condition and time point. Its columns are `condition` (the
      film's file name without .tif), `time_min` (whole minutes: 0, 10, ... 90) and `ratio` (the mean over the
      cells of their nuclear/cytoplasmic ratios, not normalised to time 0).
  - path: peaks.csv
    metric: ks
    value: peak_ratio
    group: condition
    description: >-
      A CSV table with a header and one row for each cell. Its columns are `condition` (as above), `cell` (a
      number of your choice) and `peak_ratio` (the highest nuclear/cytoplasmic ratio of that cell at any time point).
notes:
  - The truth is the ratio before blur, so even perfect outlines do not give exactly the true values.
  - Responses are single pulses in cells that barely move. There are no oscillations, divisions or deaths.
