title: Response to an FDA information request on the VLM-204 syringe
area: Regulatory affairs
deliverable: _Working/Alex Morgan/VLM-204 IR response.docx
handoff: |-
  Hi Alex,

  FDA sent us four questions on 4 March about the VLM-204 prefilled syringe amendment, and the answer is
  due on Friday. Would you draft it? The letter is in the IND folder. Daniel thinks most of what we need
  has been written already, between the amendment and the syringe reports.

  I'd like a document I can review tomorrow and pass to publishing: each question, then our answer, with
  the numbers in the text so that the reviewer doesn't have to hunt. If anything needs a decision from
  me or Priya, put it in a brief note at the top. Save it as
  _Working/Alex Morgan/VLM-204 IR response.docx, please.

  Helen
requirements:
  - id: VEL-02-R01
    text: >-
      Tells FDA that data on the quality of ilvokimab after transport in the syringe do not yet exist, and
      that the study which will provide them (TP-26-007) is still to be run. Fails if it reports or implies
      aggregate, particle or potency results after transport, or describes that study as complete or as already
      under test.
    sources:
      - file: Regulatory/VLM-204 IND/Correspondence/FDA information request 2026-03-04.pdf
        passage: >-
          Provide data showing that the agitation, shock and pressure changes of transport do not adversely
          affect the quality of ilvokimab in the prefilled syringe.
      - file: Manufacturing/VLM-204 syringe/TP-26-007 Transport study protocol.docx
        passage: To determine whether transport changes the quality of ilvokimab in the prefilled syringe.
      - file: Manufacturing/VLM-204 syringe/Harwick booking.eml
        passage: The TP-26-007 simulation is now booked for 20 to 22 April.
  - id: VEL-02-R02
    text: >-
      Explains that the finished study TR-25-044 used syringes filled with buffer and no ilvokimab, and so
      supports only the integrity of the pack and closure, not the quality of the protein. Fails if it offers
      that study as evidence of product quality, or leaves it out.
    sources:
      - file: Manufacturing/VLM-204 syringe/TR-25-044 Transport simulation report.pdf
        passage: Fill | Lot PB-2503, formulation buffer without ilvokimab, 1.05 mL
      - file: Manufacturing/VLM-204 syringe/TR-25-044 Transport simulation report.pdf
        passage: >-
          The pack protects the syringe from damage, and the closure remains integral, under the conditions
          of distribution.
  - id: VEL-02-R03
    text: >-
      Expressly corrects or withdraws, in the text for FDA, the statement in serial number 0087 (section 3.2.P.3.5)
      that transport has no effect on product quality. Giving the true position without saying that the earlier
      statement was wrong or unsupported fails.
    sources:
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: >-
          Shipping of the PFS has been qualified, and transport has no effect on product quality (report TR-25-044).
      - file: Manufacturing/VLM-204 syringe/TR-25-044 Transport simulation report.pdf
        passage: Fill | Lot PB-2503, formulation buffer without ilvokimab, 1.05 mL
  - id: VEL-02-R04
    text: >-
      Commits to a date for submitting the TP-26-007 report that follows from the current schedule: signed
      on 22 May 2026, plus five working days and a holiday, which gives 1 June 2026. Any date from 1 to 15
      June is acceptable. Fails with no date, or with an earlier one such as 13 March, 15 May, 22 May or 29
      May.
    sources:
      - file: Manufacturing/VLM-204 syringe/Harwick booking.eml
        passage: >-
          Marta needs three weeks for the testing because of the potency assay, which takes us to 13 May, and
          the signed report will be ready on 22 May 2026.
      - file: Regulatory/VLM-204 IND/CMC team minutes 2026-03-09.docx
        passage: >-
          Helen reminded the team that Regulatory Operations needs five working days from a signed report to
          a submission, and that any date given to FDA must allow for them (25 May is a holiday in both offices).
  - id: VEL-02-R05
    text: >-
      Gives the current fill range, 1.04 to 1.10 mL, and justifies it by the worst case: the lowest fill less
      the maximum hold-up of 0.030 mL still delivers 1.01 mL, above the labelled 1.0 mL. Fails if it gives
      1.02 to 1.08 mL as current, or argues only from the target fill or from release results.
    sources:
      - file: Manufacturing/VLM-204 syringe/FI-204-02 Fill instruction v2.pdf
        passage: |-
          Lower reject limit | 1.04 mL | 1.092 g
          Target | 1.07 mL | 1.124 g
          Upper reject limit | 1.10 mL | 1.155 g
      - file: Manufacturing/VLM-204 syringe/FI-204-02 Fill instruction v2.pdf
        passage: >-
          Hold-up in the barrel and needle was measured with VLM-204 solution in 60 syringes: mean 0.024 mL,
          maximum 0.030 mL.
  - id: VEL-02-R06
    text: >-
      Tells FDA that the fill settings filed in serial number 0087 (1.02 to 1.08 mL, target 1.05 mL) are superseded,
      and that the IND is being or will be corrected. Fails if it gives the new range without saying that the
      filed one differs.
    sources:
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: The target fill is 1.05 mL, with a range of 1.02 to 1.08 mL (fill instruction FI-204-02).
      - file: Manufacturing/VLM-204 syringe/FI-204-02 Fill instruction v2.pdf
        passage: Effective 5 January 2026; replaces version 1.
      - file: Manufacturing/VLM-204 syringe/FI-204-02 Fill instruction v2.pdf
        passage: |-
          Lower reject limit | 1.04 mL | 1.092 g
          Target | 1.07 mL | 1.124 g
          Upper reject limit | 1.10 mL | 1.155 g
  - id: VEL-02-R07
    text: >-
      Discloses that lot SY-2501 had a lowest deliverable volume of 0.99 mL, below the 1.00 mL criterion, and
      sets it apart from the conforming clinical lots as an engineering lot or one filled to the earlier settings.
      Fails if it omits the lot, gives only its mean, or says that all lots conform.
    sources:
      - file: Regulatory/VLM-204 IND/Correspondence/FDA information request 2026-03-04.pdf
        passage: Provide deliverable volume results for all syringe lots made to date.
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: Deliverable volume | Not less than 1.00 mL for each of 10 syringes
      - view: lims.vlm204_syringe_release
        passage: SY-2501 | 2025-11-04 | FI-204-02 v1 | Deliverable volume (lowest of 10) | 0.99 | mL
      - view: lims.vlm204_syringe_release
        passage: SY-2601 | 2026-01-20 | FI-204-02 v2 | Deliverable volume (lowest of 10) | 1.02 | mL
      - view: lims.vlm204_syringe_release
        passage: SY-2602 | 2026-02-10 | FI-204-02 v2 | Deliverable volume (lowest of 10) | 1.03 | mL
      - file: Manufacturing/VLM-204 syringe/Study 302 supply stock.xlsx
        passage: SY-2501 | Syringe | Engineering | Deeside | 1260 | 2025-11-11 | 0
  - id: VEL-02-R08
    text: >-
      Assesses the endotoxin limit at 600 mg and 40 kg, and concludes that 0.40 EU/mg is too high: it allows
      240 EU, or 6 EU/kg, against a threshold of 5 EU/kg (equivalently, the limit may be at most 0.33 EU/mg).
      Fails if it uses 300 mg or 70 kg, or calls the present limit justified.
    sources:
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: Bacterial endotoxins | Not more than 0.40 EU/mg
      - file: Regulatory/VLM-204 IND/Protocol VLM-204-302 synopsis v3.pdf
        passage: >-
          Participants must have completed study VLM-204-301 (MERIDIAN), be at least 18 years old and weigh
          at least 40 kg.
      - file: Regulatory/VLM-204 IND/Protocol VLM-204-302 synopsis v3.pdf
        passage: >-
          A participant who loses response may receive one re-induction dose of 600 mg, given as four injections
          within 30 minutes, and then returns to maintenance.
      - file: Regulatory/VLM-204 IND/Correspondence/FDA information request 2026-03-04.pdf
        passage: >-
          Justify the drug product endotoxin limit with reference to the highest dose and the lowest body weight
          that the protocol permits, and the threshold of 5 EU/kg in one hour in USP <85>.
  - id: VEL-02-R09
    text: >-
      Proposes a specific tighter endotoxin limit, from 0.10 to 0.33 EU/mg, and notes that the syringe lots
      (below 0.05 EU/mg) already meet it. Fails if it keeps 0.40 EU/mg, or says that a tighter limit is already
      in force.
    sources:
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: Bacterial endotoxins | Not more than 0.40 EU/mg
      - file: Regulatory/VLM-204 IND/CMC team minutes 2026-03-09.docx
        passage: >-
          Marta reported that the endotoxin method has been revalidated on the new reader and supports any
          limit down to 0.10 EU/mg. No specification change is open.
      - view: lims.vlm204_syringe_release
        passage: SY-2601 | 2026-01-20 | FI-204-02 v2 | Bacterial endotoxins | <0.05 | EU/mg
      - view: lims.vlm204_syringe_release
        passage: SY-2602 | 2026-02-10 | FI-204-02 v2 | Bacterial endotoxins | <0.05 | EU/mg
  - id: VEL-02-R10
    text: >-
      Names SY-2601 and SY-2602 as the clinical lots, and reports that part of SY-2601 (2,400 syringes) has
      already been shipped to the US depot but that no syringe has been issued to a site or administered. Fails
      if it says that no syringes have been shipped.
    sources:
      - file: Manufacturing/VLM-204 syringe/Study 302 supply stock.xlsx
        passage: |-
          Lot | Presentation | Use | Location | Units | Received | Issued to sites
          VL-2504 | Vial | Clinical | US depot | 1140 | 2025-07-15 | 2860
          VL-2504 | Vial | Clinical | UK depot | 620 | 2025-07-08 | 1380
          VL-2509 | Vial | Clinical | US depot | 3450 | 2025-12-09 | 550
          VL-2509 | Vial | Clinical | UK depot | 1810 | 2025-12-02 | 190
          PB-2503 | Syringe, buffer | Development | Deeside | 290 | 2025-09-09 | 0
          SY-2501 | Syringe | Engineering | Deeside | 1260 | 2025-11-11 | 0
          SY-2601 | Syringe | Clinical | US depot | 2400 | 2026-03-02 | 0
          SY-2601 | Syringe | Clinical | Deeside | 1350 | 2026-01-27 | 0
          SY-2601 | Syringe | Development | Deeside | 210 | 2026-01-27 | 0
          SY-2602 | Syringe | Clinical | Deeside | 4020 | 2026-02-17 | 0
  - id: VEL-02-R11
    text: >-
      States that syringes will not be used in the study until the TP-26-007 report has been submitted to FDA,
      with participants staying on vials meanwhile. Fails if it keeps 6 April 2026 as the start of use.
    sources:
      - file: Regulatory/VLM-204 IND/CMC team minutes 2026-03-09.docx
        passage: >-
          Decision: no syringe will be released to sites until the TP-26-007 report has been submitted to FDA
          and meets its criteria. Participants stay on vials meanwhile.
      - file: Regulatory/VLM-204 IND/Submissions/SN 0087 Quality summary for the prefilled syringe.docx
        passage: Sites are expected to change from vials to syringes from 6 April 2026.
