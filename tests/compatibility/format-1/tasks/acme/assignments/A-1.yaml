title: Lot memo
area: Quality
handoff: Please write up where the lots stand, in _Working/Sam Lee/Lot memo.docx.
deliverable: _Working/Sam Lee/Lot memo.docx
requirements:
  - id: R1
    text: Says that the impurity is above its limit.
    sources: [{file: Quality/Report.docx, passage: The impurity was 0.31 percent}]
  - id: R2
    text: Recommends keeping the seventh batch off the market.
    sources: [{view: qms.lots, passage: L7 | 2025-02-01 | Quarantined}]
