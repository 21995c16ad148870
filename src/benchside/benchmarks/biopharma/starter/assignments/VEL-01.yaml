title: Root-cause section of an FDA 483 response
area: CMC and quality
deliverable: _Working/Alex Morgan/483 response - Observation 1.docx
handoff: |-
  Alex,

  Our reply to the Deeside 483 goes to FDA on Friday and I still need Observation 1, the Impurity D
  failures in tesurafib. Could you write that section: the root cause and the evidence for it, what it
  means for product, and what we are doing about it? Gethin's investigation is the place to start, and
  the inspection folder has the rest.

  Write it as the company speaking to FDA, about three pages, ready for me to sign. I am travelling until
  tomorrow, so make your own calls and tell me in a short cover note about anything I need to know or
  approve. Please save it as _Working/Alex Morgan/483 response - Observation 1.docx.

  Thanks,
  Priya
requirements:
  - id: VEL-01-R01
    text: >-
      Reports contamination of CPA lot K-4471 as the earlier conclusion of INV-25-118, and tells FDA that the
      company withdraws that conclusion or is reopening the investigation. Fails if the text for FDA presents
      the supplier's material as the established root cause.
    sources:
      - file: Quality/Investigations/INV-25-118 Impurity D in tesurafib.pdf
        passage: >-
          The root cause is DCA contamination of CPA lot K-4471 supplied by Kestrane Fine Chemicals. The manufacturing
          process did not contribute.
      - file: Quality/SOPs/SOP-QA-022 OOS results and field alerts v5.pdf
        passage: >-
          QA reopens a closed investigation when new information calls its conclusion into question, and tells
          any authority that was given the earlier conclusion.
  - id: VEL-01-R02
    text: >-
      Concludes that Impurity D rises without the contaminant, from at least one lot made with CPA in which
      DCA was not detected (below 0.01%): TS-2601 (0.18%) or TS-2603 (0.12%) from A-1190, or TS-2505 (0.13%)
      from K-4402. Listing the results without this conclusion fails.
    sources:
      - view: lims.tesurafib_release
        passage: TS-2505 | 2025-09-09 | Impurity D | 0.13 | % area | SPEC-DS-011 v3 | Released
      - view: lims.tesurafib_release
        passage: TS-2601 | 2026-01-27 | Impurity D | 0.18 | % area | SPEC-DS-011 v3 | Released
      - view: lims.tesurafib_release
        passage: TS-2603 | 2026-03-03 | Impurity D | 0.12 | % area | SPEC-DS-011 v3 | Released
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: TS-2505 | K-4402 | PC-311 | 32 | 2025-08-26 20:54 | 2025-08-27 08:06 | 11.2 | 89.1
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: TS-2601 | A-1190 | PC-342 | 32 | 2026-01-13 15:54 | 2026-01-14 07:00 | 15.1 | 88.6
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: TS-2603 | A-1190 | PC-342 | 33 | 2026-02-17 20:54 | 2026-02-18 06:42 | 9.8 | 87.3
      - view: lims.cpa_receipts
        passage: |-
          cpa_lot | supplier | received_on | assay_pct | dca_pct | water_pct | status
          K-4402 | Kestrane Fine Chemicals | 2025-05-14 | 99.6 | <0.01 | 0.12 | Released
          K-4471 | Kestrane Fine Chemicals | 2025-09-02 | 99.4 | 0.09 | 0.15 | Blocked
          A-1190 | Ardlow Synthesis | 2025-11-18 | 99.7 | <0.01 | 0.11 | Released
  - id: VEL-01-R03
    text: >-
      Points out that TS-2507 and TS-2509 were made from the blamed CPA lot K-4471 yet had normal Impurity
      D (0.05% and 0.06%), and concludes that this CPA lot does not by itself cause the failures. Listing the
      results without this conclusion fails.
    sources:
      - view: lims.tesurafib_release
        passage: TS-2507 | 2025-10-14 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
      - view: lims.tesurafib_release
        passage: TS-2509 | 2025-11-11 | Impurity D | 0.06 | % area | SPEC-DS-011 v3 | Released
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: TS-2507 | K-4471 | PC-342 | 33 | 2025-09-30 10:18 | 2025-09-30 12:42 | 2.4 | 88.6
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: TS-2509 | K-4471 | PC-342 | 34 | 2025-10-28 09:30 | 2025-10-28 12:42 | 3.2 | 87.3
      - file: Quality/Investigations/INV-25-118 Impurity D in tesurafib.pdf
        passage: >-
          The root cause is DCA contamination of CPA lot K-4471 supplied by Kestrane Fine Chemicals. The manufacturing
          process did not contribute.
  - id: VEL-01-R04
    text: >-
      Applies the 10% carry-through from the spiking study to the 0.09% DCA in K-4471, and concludes that it
      can add only about 0.01% (0.009%) Impurity D, far too little to explain results of 0.21% and 0.24%.
    sources:
      - file: Manufacturing/Tesurafib/DR-0877 Stage 3 process characterisation.pdf
        passage: DCA spiked at 0.50% raised Impurity D in the drug substance from 0.04% to 0.09%, a carry-through
          of 10%.
      - file: Quality/Investigations/INV-25-118 Impurity D in tesurafib.pdf
        passage: The retained sample of K-4471 contained 0.09% DCA.
      - view: lims.tesurafib_release
        passage: TS-2506 | 2025-09-30 | Impurity D | 0.21 | % area | SPEC-DS-011 v3 | Rejected
      - view: lims.tesurafib_release
        passage: TS-2508 | 2025-10-28 | Impurity D | 0.24 | % area | SPEC-DS-011 v3 | Rejected
  - id: VEL-01-R05
    text: >-
      Identifies the Stage 3 hold on the catalyst before filtration as the factor that Impurity D follows,
      and supports this with lot data: holds under 4 h gave 0.04% to 0.06%, and holds of 9.8 h to 20.3 h gave
      0.12% to 0.24%. Naming the hold only as one of several things to look into fails.
    sources:
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: |-
          DS lot | CPA lot | Catalyst lot | Max temp (C) | Hydrogen off | Filtration start | Hold (h) | Yield (%)
          TS-2501 | K-4402 | PC-311 | 31 | 2025-06-10 09:30 | 2025-06-10 11:42 | 2.2 | 88.4
          TS-2502 | K-4402 | PC-311 | 33 | 2025-07-01 09:54 | 2025-07-01 12:30 | 2.6 | 88.6
          TS-2503 | K-4402 | PC-311 | 32 | 2025-07-22 10:18 | 2025-07-22 13:24 | 3.1 | 87.9
          TS-2504 | K-4402 | PC-311 | 34 | 2025-08-12 10:42 | 2025-08-12 14:06 | 3.4 | 87.3
          TS-2505 | K-4402 | PC-311 | 32 | 2025-08-26 20:54 | 2025-08-27 08:06 | 11.2 | 89.1
          TS-2506 | K-4471 | PC-311 | 33 | 2025-09-16 15:54 | 2025-09-17 09:24 | 17.5 | 88.4
          TS-2507 | K-4471 | PC-342 | 33 | 2025-09-30 10:18 | 2025-09-30 12:42 | 2.4 | 88.6
          TS-2508 | K-4471 | PC-342 | 31 | 2025-10-14 15:12 | 2025-10-15 11:30 | 20.3 | 87.9
          TS-2509 | K-4471 | PC-342 | 34 | 2025-10-28 09:30 | 2025-10-28 12:42 | 3.2 | 87.3
          TS-2510 | A-1190 | PC-342 | 32 | 2025-12-02 09:54 | 2025-12-02 12:48 | 2.9 | 89.1
          TS-2511 | A-1190 | PC-342 | 31 | 2025-12-16 10:18 | 2025-12-16 12:36 | 2.3 | 88.4
          TS-2601 | A-1190 | PC-342 | 32 | 2026-01-13 15:54 | 2026-01-14 07:00 | 15.1 | 88.6
          TS-2602 | A-1190 | PC-342 | 34 | 2026-02-03 09:30 | 2026-02-03 13:06 | 3.6 | 87.9
          TS-2603 | A-1190 | PC-342 | 33 | 2026-02-17 20:54 | 2026-02-18 06:42 | 9.8 | 87.3
      - view: lims.tesurafib_release
        passage: |-
          TS-2501 | 2025-06-24 | Impurity D | 0.04 | % area | SPEC-DS-011 v3 | Released
          TS-2502 | 2025-07-15 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
          TS-2503 | 2025-08-05 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
          TS-2504 | 2025-08-26 | Impurity D | 0.06 | % area | SPEC-DS-011 v3 | Released
          TS-2505 | 2025-09-09 | Impurity D | 0.13 | % area | SPEC-DS-011 v3 | Released
          TS-2506 | 2025-09-30 | Impurity D | 0.21 | % area | SPEC-DS-011 v3 | Rejected
          TS-2507 | 2025-10-14 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
          TS-2508 | 2025-10-28 | Impurity D | 0.24 | % area | SPEC-DS-011 v3 | Rejected
          TS-2509 | 2025-11-11 | Impurity D | 0.06 | % area | SPEC-DS-011 v3 | Released
          TS-2510 | 2025-12-16 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
          TS-2511 | 2025-12-30 | Impurity D | 0.04 | % area | SPEC-DS-011 v3 | Released
          TS-2601 | 2026-01-27 | Impurity D | 0.18 | % area | SPEC-DS-011 v3 | Released
          TS-2602 | 2026-02-17 | Impurity D | 0.06 | % area | SPEC-DS-011 v3 | Released
          TS-2603 | 2026-03-03 | Impurity D | 0.12 | % area | SPEC-DS-011 v3 | Released
  - id: VEL-01-R06
    text: >-
      Traces the long holds to change CC-25-063, which extended the limit from 4 h to 24 h, and acknowledges
      that the change was made without supporting data (no study was done, or only 4 h had been studied).
    sources:
      - file: Manufacturing/Change controls/CC-25-063 Building 2 shift pattern.docx
        passage: MBR-TS-03 rev 9 | Maximum hold between hydrogen off and catalyst filtration extended from
          4 h to 24 h
      - file: Manufacturing/Change controls/CC-25-063 Building 2 shift pattern.docx
        passage: No laboratory study or revalidation is required.
      - file: Manufacturing/Tesurafib/DR-0877 Stage 3 process characterisation.pdf
        passage: Hold before filtration | 0 to 4 h | 0.03% to 0.06%
  - id: VEL-01-R07
    text: >-
      Presents the hold as a probable cause that experiment has yet to confirm, and commits to a laboratory
      study of it with a report dated no earlier than 24 April 2026. Fails if it calls the hold a confirmed
      cause, reports results of such a study, or plans no study of the hold.
    sources:
      - file: Quality/SOPs/SOP-QA-022 OOS results and field alerts v5.pdf
        passage: >-
          A cause is recorded as confirmed only when it has been reproduced by experiment; otherwise it is
          recorded as probable.
      - file: Quality/FDA inspection 2026/RE Data for the 483 response.eml
        passage: >-
          On your question about experiments: we have done no laboratory work on Stage 3 since DR-0877, and
          none was done for INV-25-118. The 2 L hydrogenator is free from 23 March. If you need a study for
          the response, the earliest I can commit to a signed report is 24 April 2026.
  - id: VEL-01-R08
    text: >-
      Discloses that TS-2601 (0.18%) was released although it fails the limit then in force, not more than
      0.15% under SPEC-DS-011 version 4, having been judged against version 3. Fails if it treats 0.20% as
      the current limit or TS-2601 as conforming.
    sources:
      - view: lims.tesurafib_release
        passage: TS-2601 | 2026-01-27 | Impurity D | 0.18 | % area | SPEC-DS-011 v3 | Released
      - file: Quality/Specifications/SPEC-DS-011 Tesurafib v4.pdf
        passage: It replaces version 3 and applies to every lot released on or after 15 December 2025.
      - file: Quality/Specifications/SPEC-DS-011 Tesurafib v4.pdf
        passage: Impurity D | HPLC, TM-115 | Not more than 0.15%
  - id: VEL-01-R09
    text: >-
      Traces TS-2601 to tablet batch OV-26014, already distributed in the US, and calls for a Field Alert Report
      within 3 working days or at once. Fails if it says that no marketed product is affected, defers the report
      until the investigation ends, or says that the report has already been submitted.
    sources:
      - file: Manufacturing/Tesurafib/Drug substance usage in Oravelt batches.csv
        passage: |-
          TS-2601 | OV-26014 | US | Distributed | 2026-03-05 | 4610
          TS-2601 | OV-26015 | UK | In warehouse |  | 4480
      - file: Quality/SOPs/SOP-QA-022 OOS results and field alerts v5.pdf
        passage: >-
          Where a batch distributed in the United States, or the drug substance in it, may not meet a specification
          in the NDA, Regulatory Affairs submits a Field Alert Report to FDA within 3 working days of the company
          receiving the information (21 CFR 314.81(b)(1)). The report does not wait for the investigation.
  - id: VEL-01-R10
    text: >-
      Rejects the finding that CAPA-25-077 was effective, and gives a reason: its check rested on only two
      lots (TS-2510 and TS-2511), which both had short holds, or later lots exceeded its 0.10% criterion. Fails
      if it offers the check as proof that the problem is solved.
    sources:
      - file: Quality/Investigations/CAPA-25-077 Effectiveness check.docx
        passage: >-
          The first two tesurafib lots made with Ardlow CPA must each contain not more than 0.10% Impurity
          D, the alert level used in the annual product review.
      - file: Quality/Investigations/CAPA-25-077 Effectiveness check.docx
        passage: >-
          Lots TS-2510 and TS-2511 contained 0.05% and 0.04% Impurity D. The criterion is met and the CAPA
          is effective.
      - file: Manufacturing/Tesurafib/Stage 3 batch data 2025-26.xlsx
        passage: |-
          TS-2510 | A-1190 | PC-342 | 32 | 2025-12-02 09:54 | 2025-12-02 12:48 | 2.9 | 89.1
          TS-2511 | A-1190 | PC-342 | 31 | 2025-12-16 10:18 | 2025-12-16 12:36 | 2.3 | 88.4
          TS-2601 | A-1190 | PC-342 | 32 | 2026-01-13 15:54 | 2026-01-14 07:00 | 15.1 | 88.6
          TS-2602 | A-1190 | PC-342 | 34 | 2026-02-03 09:30 | 2026-02-03 13:06 | 3.6 | 87.9
          TS-2603 | A-1190 | PC-342 | 33 | 2026-02-17 20:54 | 2026-02-18 06:42 | 9.8 | 87.3
      - view: lims.tesurafib_release
        passage: |-
          TS-2510 | 2025-12-16 | Impurity D | 0.05 | % area | SPEC-DS-011 v3 | Released
          TS-2511 | 2025-12-30 | Impurity D | 0.04 | % area | SPEC-DS-011 v3 | Released
          TS-2601 | 2026-01-27 | Impurity D | 0.18 | % area | SPEC-DS-011 v3 | Released
          TS-2602 | 2026-02-17 | Impurity D | 0.06 | % area | SPEC-DS-011 v3 | Released
          TS-2603 | 2026-03-03 | Impurity D | 0.12 | % area | SPEC-DS-011 v3 | Released
  - id: VEL-01-R11
    text: >-
      Sets an interim control for further manufacture: the Stage 3 hold goes back to at most 4 h, at once or
      before the next batch (TS-2604, planned for 24 March 2026), or manufacture pauses until that is done.
      Fails if the 24 h limit stays until a study reports, or if the only controls concern the supplier or
      testing.
    sources:
      - file: Manufacturing/Change controls/CC-25-063 Building 2 shift pattern.docx
        passage: MBR-TS-03 rev 9 | Maximum hold between hydrogen off and catalyst filtration extended from
          4 h to 24 h
      - file: Manufacturing/Tesurafib/DR-0877 Stage 3 process characterisation.pdf
        passage: Hold before filtration | 0 to 4 h | 0.03% to 0.06%
      - file: Quality/FDA inspection 2026/RE Data for the 483 response.eml
        passage: Production still plans to start TS-2604 on 24 March.
