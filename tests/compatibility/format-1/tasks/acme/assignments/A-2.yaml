title: Log
handoff: Please total the log, _Working/Sam Lee/Log.xlsx.
deliverable: _Working/Sam Lee/Log.xlsx
requirements:
  - id: R1
    text: Gives the sum of the counts.
    sources: [{file: _Working/Sam Lee/Log.xlsx, passage: Count}]
