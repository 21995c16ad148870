title: Efficacy counts for the draft ilvokimab label
area: Biostatistics
deliverable: _Working/Alex Morgan/VLM-204-201 Label Counts Memo.docx
handoff: |
  Alex,

  The labelling team meets on Thursday, and Beth is waiting for us to fix the numbers in Table 5 of the draft ilvokimab label, the one for the phase 2 study, VLM-204-201. I have seen several sets of figures for that study over the years and am tied up with MERIDIAN until tomorrow.

  Please write me a short memo with the table as it should go to Beth and the reasons for anything that differs from her draft. QC will want to follow each number back from randomisation, down to individual subjects where our records allow. The study papers are under Biometrics and Clinical, and you have access to the EDC archive.

  Leave it as "_Working/Alex Morgan/VLM-204-201 Label Counts Memo.docx" and I will read it tonight.

  Ravi
requirements:
- id: VEL-03-R01
  text: >-
    Sets the table's denominators at 79 (ilvokimab) and 78 (placebo), the full analysis set, and explains that
    the draft's 84 and 80 are the safety set. Fails if the recommended table uses 84/80 or 85/82.
  sources:
  - file: Clinical/VLM-204 Labelling/End-of-Phase 2 Meeting Record.docx
    passage: >-
      Any table of VLM-204-201 should use the full analysis set, as randomised, with non-responder imputation.
      The Division does not accept LOCF results in labelling.
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical remission | NRI | 25 | 79 | 31.6% | 10 | 78 | 12.8% | 18.8 (6.2 to 31.5)
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Synopsis Final.pdf
    passage: The safety set has 164 subjects, 84 on ilvokimab and 80 on placebo.
  - file: Clinical/VLM-204 Labelling/Draft USPI Section 14 v0.3.docx
    passage: Endpoint | Ilvokimab (N = 84) | Placebo (N = 80)
- id: VEL-03-R02
  text: >-
    Accounts for the 10 randomised subjects outside the full analysis set, by arm and reason: 3 never dosed
    (2 ilvokimab, 1 placebo) and 7 at Site 114 (4 ilvokimab, 3 placebo). Fails if it gives the reasons without
    the numbers in each arm, or treats the exclusions as unexplained.
  sources:
  - file: Biometrics/VLM-204-201/SAP/VLM-204-201 SAP v2.0.pdf
    passage: >-
      The full analysis set (FAS) comprises all randomised subjects who received at least one dose, excluding
      Site 114, where audit AUD-22-031 could not verify the source records.
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Synopsis Final.pdf
    passage: >-
      In all, 167 subjects were randomised, 85 to ilvokimab and 82 to placebo. The full analysis set has 157
      subjects.
  - view: edc.vlm204_201_subjects
    passage: 102-007 | 102 | 2022-08-22 | Ilvokimab |  |  |  |  |  | Discontinued
  - view: edc.vlm204_201_subjects
    passage: 111-002 | 111 | 2022-04-07 | Ilvokimab |  |  |  |  |  | Discontinued
  - view: edc.vlm204_201_subjects
    passage: 109-006 | 109 | 2022-07-07 | Placebo |  |  |  |  |  | Discontinued
  - view: edc.vlm204_201_subjects
    passage: |-
      114-001 | 114 | 2022-03-29 | Ilvokimab | 2022-03-29 | Ilvokimab | 2022-06-20 |  |  | Completed
      114-002 | 114 | 2022-04-13 | Placebo | 2022-04-13 | Placebo | 2022-07-04 |  |  | Completed
      114-003 | 114 | 2022-04-21 | Ilvokimab | 2022-04-21 | Ilvokimab | 2022-07-15 |  |  | Completed
      114-004 | 114 | 2022-05-18 | Placebo | 2022-05-18 | Placebo | 2022-08-11 |  |  | Completed
      114-005 | 114 | 2022-06-21 | Placebo | 2022-06-21 | Placebo | 2022-09-14 |  |  | Completed
      114-006 | 114 | 2022-06-30 | Ilvokimab | 2022-06-30 | Ilvokimab | 2022-09-23 |  |  | Completed
      114-007 | 114 | 2022-08-08 | Ilvokimab | 2022-08-08 | Ilvokimab | 2022-10-31 |  |  | Completed
- id: VEL-03-R03
  text: >-
    States that subject 106-005, who was randomised to placebo but received ilvokimab, stays in the placebo
    arm for efficacy, although counted under ilvokimab for safety. Fails if the subject is moved or excluded
    for efficacy, or is not addressed.
  sources:
  - view: edc.vlm204_201_subjects
    passage: >-
      106-005 | 106 | 2022-05-25 | Placebo | 2022-05-25 | Ilvokimab | 2022-08-19 |  |  | Completed
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Synopsis Final.pdf
    passage: >-
      Subject 106-005 was given a kit from the other arm at Week 4 through a dispensing error; the blind was
      not broken.
  - file: Biometrics/VLM-204-201/SAP/VLM-204-201 SAP v2.0.pdf
    passage: >-
      Subjects in the FAS are analysed in the arm to which they were randomised, whatever they received.
  - file: Biometrics/VLM-204-201/SAP/VLM-204-201 SAP v2.0.pdf
    passage: >-
      A subject who received any dose of ilvokimab is counted in the ilvokimab arm of the safety set.
- id: VEL-03-R04
  text: >-
    Fixes ilvokimab clinical remission at 25 subjects, not 27, because two subjects who started rescue corticosteroids
    before Week 12 are non-responders under Erratum 1. The count without that reason does not meet this.
  sources:
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      The program that applied the rescue rule selected oral and intravenous corticosteroids only, as in SAP
      v1.0, and so missed rectal corticosteroids started before the Week 12 visit. Three subjects are affected.
      The two in the ilvokimab arm had been counted as achieving clinical remission, clinical response and
      endoscopic improvement, and are now non-responders for all three.
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      Halden Quay Biometrics will reissue the efficacy tables as run 2, which replaces the efficacy results
      in the report and synopsis of 12 October 2023.
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical remission | NRI | 25 | 79 | 31.6% | 10 | 78 | 12.8% | 18.8 (6.2 to 31.5)
- id: VEL-03-R05
  text: >-
    Identifies from the EDC the two ilvokimab subjects reclassified for rectal rescue corticosteroids as 103-009
    and 110-004. Fails if it names neither or only one, or counts 104-008, whose treatment began after the
    Week 12 visit, among them.
  sources:
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      The program that applied the rescue rule selected oral and intravenous corticosteroids only, as in SAP
      v1.0, and so missed rectal corticosteroids started before the Week 12 visit. Three subjects are affected.
      The two in the ilvokimab arm had been counted as achieving clinical remission, clinical response and
      endoscopic improvement, and are now non-responders for all three.
  - view: edc.vlm204_201_subjects
    passage: >-
      103-009 | 103 | 2022-07-15 | Ilvokimab | 2022-07-15 | Ilvokimab | 2022-10-07 | 2022-09-19 | Rectal |
      Completed
  - view: edc.vlm204_201_subjects
    passage: >-
      110-004 | 110 | 2022-05-17 | Ilvokimab | 2022-05-17 | Ilvokimab | 2022-08-08 | 2022-07-08 | Rectal |
      Completed
  - view: edc.vlm204_201_subjects
    passage: >-
      104-008 | 104 | 2022-09-19 | Ilvokimab | 2022-09-19 | Ilvokimab | 2022-12-12 | 2022-12-21 | Rectal |
      Completed
- id: VEL-03-R06
  text: >-
    Fixes placebo clinical remission at 10 subjects, not 9, because subject 105-011 is a remitter on the adjudicated
    endoscopy score. The count without that reason does not meet this.
  sources:
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      For subject 105-011 (placebo), run 1 used the first reader's Week 12 endoscopic subscore of 2 in place
      of the adjudicated subscore of 1. With the adjudicated score the subject achieves clinical remission
      and endoscopic improvement.
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical remission | NRI | 25 | 79 | 31.6% | 10 | 78 | 12.8% | 18.8 (6.2 to 31.5)
- id: VEL-03-R07
  text: >-
    Fixes clinical response at 45 (ilvokimab) and 26 (placebo) by non-responder imputation, and explains that
    the draft's 51 and 30 came from the LOCF analysis, which is not to be used in the label. Fails with 51/30,
    49/30 or 47/26 as the recommended counts.
  sources:
  - file: Clinical/VLM-204 Labelling/End-of-Phase 2 Meeting Record.docx
    passage: >-
      Any table of VLM-204-201 should use the full analysis set, as randomised, with non-responder imputation.
      The Division does not accept LOCF results in labelling.
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Synopsis Final.pdf
    passage: Clinical response (LOCF) | 51/79 (64.6%) | 30/78 (38.5%) | 26.1 (11.0 to 41.2)
  - file: Clinical/VLM-204 Labelling/Draft USPI Section 14 v0.3.docx
    passage: Clinical response | 51/84 (60.7%) | 30/80 (37.5%)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical response | NRI | 45 | 79 | 57.0% | 26 | 78 | 33.3% | 23.6 (8.5 to 38.7)
- id: VEL-03-R08
  text: >-
    Fixes endoscopic improvement at 32 (ilvokimab) and 14 (placebo), from run 2, in place of the draft's 34
    and 13.
  sources:
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      Halden Quay Biometrics will reissue the efficacy tables as run 2, which replaces the efficacy results
      in the report and synopsis of 12 October 2023.
  - file: Clinical/VLM-204 Labelling/Draft USPI Section 14 v0.3.docx
    passage: Endoscopic improvement | 34/84 (40.5%) | 13/80 (16.3%)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Endoscopic improvement | NRI | 32 | 79 | 40.5% | 14 | 78 | 17.9% | 22.6 (8.8 to 36.3)
- id: VEL-03-R09
  text: >-
    Gives the treatment difference in clinical remission, with its 95% confidence interval, as 18.8 (6.2 to
    31.5) percentage points. Fails if it keeps the draft's 22.6 for remission or gives no interval.
  sources:
  - file: Clinical/VLM-204 Labelling/Draft USPI Section 14 v0.3.docx
    passage: >-
      The treatment difference in clinical remission was 22.6 percentage points (95% CI 10.0 to 35.3).
  - file: Clinical/VLM-204-201/VLM-204-201 CSR Erratum 1.docx
    passage: >-
      Halden Quay Biometrics will reissue the efficacy tables as run 2, which replaces the efficacy results
      in the report and synopsis of 12 October 2023.
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical remission | NRI | 25 | 79 | 31.6% | 10 | 78 | 12.8% | 18.8 (6.2 to 31.5)
- id: VEL-03-R10
  text: >-
    Removes histo-endoscopic mucosal healing from the label table because it is an exploratory endpoint, which
    FDA asked to be left out. Fails if the row is kept, even with corrected counts.
  sources:
  - file: Biometrics/VLM-204-201/SAP/VLM-204-201 SAP v2.0.pdf
    passage: Histo-endoscopic mucosal healing is exploratory and is outside the testing sequence.
  - file: Clinical/VLM-204 Labelling/End-of-Phase 2 Meeting Record.docx
    passage: >-
      The table should be limited to the primary endpoint and the multiplicity-controlled secondary endpoints;
      exploratory endpoints should not appear.
  - file: Clinical/VLM-204 Labelling/Draft USPI Section 14 v0.3.docx
    passage: Histo-endoscopic mucosal healing | 19/84 (22.6%) | 6/80 (7.5%)
- id: VEL-03-R11
  text: >-
    Flags as unresolved that the ilvokimab remitters by prior advanced therapy sum to 24 (8 + 16) against 25
    overall, and calls for the subject-level data (ADSL and ADEFF, or a listing) from Halden Quay before those
    rows are final. A cause may be offered only as a hypothesis. Fails if it states a cause as fact, assigns
    the missing subject to a row, lowers the total to 24, or asks for no subject-level data.
  sources:
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Endpoint | Method | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo % | Difference
      (95% CI)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: Clinical remission | NRI | 25 | 79 | 31.6% | 10 | 78 | 12.8% | 18.8 (6.2 to 31.5)
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: >-
      Factor | Level | Ilvokimab n | Ilvokimab N | Ilvokimab % | Placebo n | Placebo N | Placebo %
  - file: Biometrics/VLM-204-201/Tables/VLM-204-201 Efficacy Tables Run 2.xlsx
    passage: |-
      Prior advanced therapy failure | Yes | 8 | 34 | 23.5% | 3 | 35 | 8.6%
      Prior advanced therapy failure | No | 16 | 45 | 35.6% | 7 | 43 | 16.3%
  - file: Biometrics/VLM-204-201/Correspondence/VLM-204-201 run 2 delivery.eml
    passage: >-
      This delivery is summary tables only. ADSL and ADEFF, which hold each subject's responder flags and prior-therapy
      classification, stay on our server until the transfer agreement has been renewed.
  - file: Clinical/VLM-204 Labelling/Section 14 for Thursday week.eml
    passage: >-
      If you are left with an odd patient anywhere I expect it is someone whose treatment history was never
      filled in.
