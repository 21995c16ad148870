items:
  - id: uses-colour-soundly
    stage: preprocessing
    severity: major
    text: Nuclei were taken as darker than the tissue, through a channel, colour transform or model fit for the stain.
  - id: adapts-to-each-slide
    stage: method
    severity: major
    text: The method allows for the differences in hue, depth of stain and nuclear size between images.
  - id: splits-touching-nuclei
    stage: detection
    severity: critical
    text: A step separates touching nuclei, so that a clump is not delivered as one object.
  - id: keeps-nuclei-whole
    stage: detection
    severity: minor
    text: Pale interiors or long shapes were allowed for, so that nuclei are not left with holes or cut into pieces.
