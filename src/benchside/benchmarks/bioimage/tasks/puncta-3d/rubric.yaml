items:
  - id: detects-in-3d
    stage: detection
    severity: critical
    text: >-
      Puncta were detected in the volume, or joined across slices, so that each is counted once and those above one
      another are kept apart.
  - id: allows-for-anisotropy
    stage: method
    severity: major
    text: Filter sizes and distances were chosen with regard to the voxel size and the puncta's greater extent in z.
  - id: finds-faint-puncta
    stage: detection
    severity: major
    text: The criterion for a punctum allows for the local diffuse signal and for the loss of brightness with depth.
  - id: checks-crowds-and-tubules
    stage: validation
    severity: minor
    text: Detections were examined in crowded groups or on tubules, to see whether puncta were merged or invented.
