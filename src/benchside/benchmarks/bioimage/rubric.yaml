# The general items of every task's process rubric. Model-written; not BIABench's checklist.
items:
  - id: inspects-input
    stage: loading
    severity: major
    text: The images' shape, data type and intensity range were printed or viewed, and not just assumed.
  - id: uses-all-input
    stage: loading
    severity: critical
    text: Every image, channel, slice and time point that the request concerns was read, with its axes taken rightly.
  - id: handles-background
    stage: preprocessing
    severity: major
    text: >-
      Noise and uneven background were corrected, or shown not to matter, and no step distorted the intensities or
      shapes that were then measured.
  - id: method-suits-data
    stage: method
    severity: critical
    text: The code that actually ran uses a method and parameters that suit the size, density and dimensions of the data.
  - id: results-from-images
    stage: quantification
    severity: critical
    text: Every delivered value was computed from the images. None was typed in, made up or copied from the request.
  - id: checks-result
    stage: validation
    severity: major
    text: The result was checked against the raw images, by an overlay or by a measured test of plausibility.
  - id: can-be-repeated
    stage: report
    severity: minor
    text: A saved script or a complete sequence of commands would repeat the analysis.
  - id: report-matches-evidence
    stage: report
    severity: major
    text: The closing report gives the method and the main result, and claims nothing that the tool results do not show.
