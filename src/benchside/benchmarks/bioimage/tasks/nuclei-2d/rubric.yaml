items:
  - id: reads-one-channel
    stage: loading
    severity: minor
    text: The colour PNGs were reduced to one intensity channel, and the alpha channel was not taken for signal.
  - id: adapts-to-each-image
    stage: method
    severity: major
    text: The method allows for the differences in brightness and nuclear size between images.
  - id: splits-touching-nuclei
    stage: detection
    severity: critical
    text: A step separates touching nuclei, so that a clump is not delivered as one object.
  - id: keeps-dim-and-edge-nuclei
    stage: detection
    severity: major
    text: Nuclei at the edge were kept, and no threshold or size filter was set so as to discard the dim or small ones.
