title: Assess the Clarijet evidence for submission
area: Devices
deliverable: _Working/Alex Morgan/Clarijet readiness assessment.docx
handoff: |
  Hi Alex,

  Stefan's team has put together the Clarijet design verification and human factors package, and I am due to take it on 30 April for the device sections of the VLM-204 BLA. Before I confirm that date to the programme team, could you do the readiness assessment? Everything is under Device, and you can query the PLM system.

  I would like a memo of three or four pages that tells me where we stand, what I can say in the submission, and anything that still has to be done. Stefan and Priya will read it too. Please put it at _Working/Alex Morgan/Clarijet readiness assessment.docx.

  Thanks,
  Helen
requirements:
  - id: VEL-06-R01
    text: >-
      Advises that a complete package cannot be ready for 30 April 2026, because remaining work takes longer
      than the time left (for example 14 weeks for a human factors study, or months of further ageing). Fails
      if it confirms 30 April for the complete package, even conditionally, or says only that there are gaps
      without a view on the date.
    sources:
      - file: Device/Correspondence/Lab and vendor lead times.eml
        passage: >-
          Quillon Vale need 14 weeks for any validation study, however small, from protocol to final report.
          A spring or moulding change takes about ten weeks to reach a new build.
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: A later change to the interface that affects a critical task needs supplementary validation.
  - id: VEL-06-R02
    text: >-
      Finds that delivered volume (TR-101) and free fall (TR-106) were tested on revision C devices, and concludes
      that both must be repeated on revision D because the design change affects them. Fails if either is accepted.
    sources:
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: >-
          DI-01 Delivered volume | TR-101 | L2507 | 60 at each temperature | 1.00 to 1.10 mL | 1.02 to 1.07
          mL | Pass
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: DI-06 Free fall | TR-106 | L2507 | 60 | Intact, full dose | 60 intact, 60 full doses | Pass
      - view: plm.builds
        passage: lot | built | assembly | revision | quantity | line
      - view: plm.builds
        passage: L2507 | 2025-08-11 | CJ-100 | C | 450 | Pilot
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: Revision D is the design to be marketed.
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: Input | Affected | Rationale
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: DI-01 Delivered volume | Yes | Plunger travel and load change
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: DI-06 Free fall | Yes | Stiffer carrier passes more shock to the glass
  - id: VEL-06-R03
    text: >-
      Accepts the biocompatibility evidence (BE-CJ-002), although it comes from revision C, because the change
      does not affect skin-contact parts. Fails if it demands a repeat, or accepts the evidence without addressing
      the earlier revision.
    sources:
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: >-
          DI-07 Biocompatibility | BE-CJ-002 | L2502 | Part extracts | ISO 10993-1 | Not cytotoxic, irritant
          or sensitising | Pass
      - view: plm.builds
        passage: L2502 | 2025-02-17 | CJ-100 | C | 400 | Pilot
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: Input | Affected | Rationale
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: DI-07 Biocompatibility | No | Changed parts are internal and touch neither skin nor medicine
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: >-
          A result from an earlier design revision may be used only if each later change order records that
          the input is not affected.
  - id: VEL-06-R04
    text: >-
      Concludes that injection time fails the current limit of 12.0 s, since devices at 5 °C exceeded it (4
      of 60, up to 13.1 s), although it passed the superseded 15.0 s. Fails if it accepts the result on the
      means, or only notes the changed limit without finding the failures.
    sources:
      - file: Device/Requirements/DIR-CJ-001 Design Inputs v4.docx
        passage: DI-02 | Injection time | No more than 12.0 s at 5, 23 and 40 °C
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: >-
          DI-02 Injection time | TR-102 | L2510 | 60 at each temperature | No more than 15.0 s | Means 10.8
          s (5 °C), 7.1 s (23 °C), 5.3 s (40 °C) | Pass
      - file: Device/Verification/TR-102 injection time data.csv
        passage: Sample | Lot | Time at 5 C (s) | Time at 23 C (s) | Time at 40 C (s)
      - file: Device/Verification/TR-102 injection time data.csv
        passage: S09 | L2510 | 12.4 | 6.8 | 5.8
      - file: Device/Verification/TR-102 injection time data.csv
        passage: S23 | L2510 | 13.1 | 6.3 | 4.8
      - file: Device/Verification/TR-102 injection time data.csv
        passage: S38 | L2510 | 12.2 | 7.5 | 4.8
      - file: Device/Verification/TR-102 injection time data.csv
        passage: S52 | L2510 | 12.7 | 7.4 | 5.0
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: Functional tests use 60 devices for each condition, and no device may be outside the limit.
  - id: VEL-06-R05
    text: >-
      Finds that cap removal force was judged against the superseded upper limit of 35 N, but that its results
      (up to 24.6 N) meet the current 30 N, so the existing data can be used. Fails if the changed limit is
      missed, or a retest is demanded because of it.
    sources:
      - file: Device/Requirements/DIR-CJ-001 Design Inputs v4.docx
        passage: DI-03 | Cap removal force | 5 to 30 N
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: DI-03 Cap removal force | TR-103 | L2510 | 60 | 5 to 35 N | 13.8 to 24.6 N | Pass
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: >-
          Where a limit changes after a test, the recorded data may be assessed against the new limit in a
          report amendment, without repeating the test.
  - id: VEL-06-R06
    text: >-
      Finds that the end-of-dose click (DI-09) has no verification evidence, and calls for it to be tested.
      Fails if all design inputs are said to be covered.
    sources:
      - file: Device/Requirements/DIR-CJ-001 Design Inputs v4.docx
        passage: DI-09 | End-of-dose click | At least 50 dB(A) at 0.5 m
      - view: plm.documents
        passage: DIR-CJ-001 | 4 | Design inputs | 2025-11-17 | Current
      - file: Device/Verification/DVS-CJ-001 Verification summary and trace matrix.xlsx
        passage: All eight design inputs are verified.
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: >-
          Every design input in the current version of DIR-CJ-001 needs an approved report that shows it is
          met by the design to be marketed.
  - id: VEL-06-R07
    text: >-
      Rejects the 36-month shelf life because accelerated ageing ran at 50 °C, not 55 °C, so that its 137 days
      represent only about 25 months (775 days). Any supported period from 24 to 26 months meets this. Fails
      if 36 months is accepted, or is doubted only for lack of real-time data.
    sources:
      - view: plm.chamber_runs
        passage: run | chamber | lot | purpose | loaded | unloaded | set_point_c | logged_mean_c
      - view: plm.chamber_runs
        passage: R-2294 | EC-03 | L2508 | Accelerated ageing | 2025-09-08 | 2026-01-23 | 50 | 50.0
      - file: Device/Ageing/AP-CJ-004 Ageing protocol.docx
        passage: Q10 is 2.0 and the reference temperature is 25 °C.
      - file: Device/Ageing/AP-CJ-004 Ageing protocol.docx
        passage: At 55 °C the factor is 8, so 137 days represent 36 months (1096 days).
      - file: Device/Ageing/TR-108 Ageing report v2.pdf
        passage: >-
          The accelerated arm completed the duration in the protocol and supports a shelf life of 36 months.
  - id: VEL-06-R08
    text: >-
      States that real-time ageing data reach only 6 months, so that a shelf life based on accelerated ageing
      is provisional or needs a commitment to confirm it in real time. This credits the caveat, whatever period
      is claimed.
    sources:
      - file: Device/Ageing/TR-108 Ageing report v2.pdf
        passage: Its 6-month pull was tested on 9 March 2026, and the 12-month pull is due in September 2026.
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: >-
          Such a claim is provisional until real-time ageing confirms it, and the submission must state the
          real-time data available and commit to completing the study.
  - id: VEL-06-R09
    text: >-
      Finds that human factors validation used the earlier user interface (revision C or IFU v2), and concludes
      that the changed end-of-dose signal or hold instruction needs further validation on the final design.
      Fails if the study is accepted as representative, or a written justification alone is said to suffice.
    sources:
      - file: Device/Human factors/HF-CJ-003 Validation report.pdf
        passage: Participants used devices from lot L2505 with IFU v2.
      - view: plm.builds
        passage: L2505 | 2025-05-12 | CJ-100 | C | 500 | Pilot
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: Input | Affected | Rationale
      - file: Device/Changes/ECO-0412 Drive spring and end-of-dose signal.pdf
        passage: User interface | Yes | Signal and instruction for the hold step change
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: A later change to the interface that affects a critical task needs supplementary validation.
  - id: VEL-06-R10
    text: >-
      Finds that only 9 lay caregivers completed the human factors study against a minimum of 15, and concludes
      that more caregivers must be tested. Fails if the 15 recruited or the total of 55 is taken as sufficient.
    sources:
      - file: Device/Human factors/HF-CJ-003 Validation report.pdf
        passage: Group | Recruited | Completed
      - file: Device/Human factors/HF-CJ-003 Validation report.pdf
        passage: Lay caregivers | 15 | 9
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: At least 15 participants from each group must complete the study.
  - id: VEL-06-R11
    text: >-
      Finds that the five early lifts are use errors on a critical task that were never analysed, and calls
      for root cause analysis or an evaluation of residual risk. Fails if they are accepted because the success
      rate exceeds 90%.
    sources:
      - file: Device/Human factors/HF-CJ-003 Validation report.pdf
        passage: >-
          Three injection-naive patients and two caregivers lifted the device early, leaving liquid on the
          pad.
      - file: Device/Human factors/HF-CJ-003 Validation report.pdf
        passage: Every task had a success rate above 90%, so no further analysis was carried out.
      - file: Device/Plans/DVP-CJ-001 Verification and Validation Plan v2.pdf
        passage: >-
          The critical tasks are checking the medicine, removing the cap, starting the injection and holding
          the device in place until the dose is complete. Every use error on a critical task needs a root cause
          analysis and an evaluation of residual risk. A success rate is not an acceptance criterion.
