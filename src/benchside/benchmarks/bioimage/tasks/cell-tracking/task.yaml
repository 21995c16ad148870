name: cell-tracking
title: Tracks and lineages of dividing nuclei
modality: widefield fluorescence
dimensionality: 2D
temporal: time-lapse
subtasks: [segmentation, tracking]
organism: human
simulated: true
source:
  accession: none (simulated by Benchside)
  licence: Apache-2.0
outputs:
  - path: tracks
    metric: ctc
    measures: [SEG, TRA]
    description: >-
      A folder in the Cell Tracking Challenge's result format, with a label image for every frame and one text file.
      The images are mask000.tif to mask029.tif, numbered as the input frames. Each is a 16-bit TIFF with axes Y, X
      and the input's height and width, in which 0 is background and all the pixels of a nucleus carry its track's
      label, a positive integer that stays the same from frame to frame. The text file, res_track.txt, has no header
      and one line for each track, of four integers separated by spaces: the label, the first frame, the last frame
      (inclusive; frames count from 0), and the parent's label, or 0 for none. At a division the mother's track ends
      and both daughters start new labels: the lines "7 0 11 0", "52 12 29 7" and "53 12 29 7" say that cell 7
      divided between frames 11 and 12. The lineage is valid only if every label in the images is listed exactly
      once, each label is in every frame from its first to its last and in no other, and each parent is itself listed
      and ends before its child begins. So if you lose a nucleus for some frames, continue it under a new label with
      the old one as its parent.
notes:
  - No cell dies, enters or leaves, and nuclei touch but never overlap.
  - TRA mostly rewards finding the nuclei. Wrong links and missed divisions cost little.
