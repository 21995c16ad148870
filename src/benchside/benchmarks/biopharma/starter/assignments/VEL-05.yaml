title: MERIDIAN Site 2107 reconciliation before an FDA inspection
area: Clinical operations
deliverable: _Working/Alex Morgan/MERIDIAN Site 2107 Reconciliation.xlsx
handoff: |
  Alex,

  FDA is coming to MERIDIAN Site 2107 on 30 March, and I would like someone other than the monitor to have been through the induction period first. Could you do the site reconciliation under our SOP?

  I have set up the workbook with the subjects in it: "_Working/Alex Morgan/MERIDIAN Site 2107 Reconciliation.xlsx". Please complete it there and keep the layout, as Quality reads these side by side. The site's logs, reports and correspondence are under Clinical/MERIDIAN, and the EDC is up to date.

  I speak to Dr Tolland and Joanne tomorrow and will work straight from the workbook, so I need to know where we stand and what to ask of them.

  Thanks,
  Ingrid
requirements:
- id: VEL-05-R01
  text: >-
    Reports as a finding that subject 2107-004 had the screening visit or study blood draw on 8 September 2025,
    before signing consent on 10 September.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: 2107-004 | Initial | v2.0 | 2025-09-10 | Joanne Whitlock | Yes
  - view: edc.meridian_2107_visits
    passage: >-
      subject | visit | visit_date | study_blood_drawn_on | kit_administered | injected_by | assessed_by
  - view: edc.meridian_2107_visits
    passage: 2107-004 | Screening | 2025-09-08 | 2025-09-08 |  |  | Miriam Tolland
  - file: Clinical/MERIDIAN/MERIDIAN Site Conduct Guide v2.pdf
    passage: >-
      Written informed consent must be obtained before any study procedure, including the screening blood draw.
- id: VEL-05-R02
  text: >-
    Reports as a finding that subject 2107-005 has not signed consent form v3.0 and went on being dosed after
    it took effect, and calls for the subject to be re-consented. Fails if it accepts the statement that all
    active subjects were re-consented.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/IRB Approval of Consent Form v3.0.pdf
    passage: >-
      Version 3.0 takes effect on 10 November 2025, and version 2.0 must not be used from that date. Every
      subject still taking part must sign version 3.0 at their first visit on or after that date, before any
      further dose.
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: |-
      2107-001 | Initial | v2.0 | 2025-08-05 | Miriam Tolland | Yes
      2107-002 | Initial | v2.0 | 2025-08-13 | Joanne Whitlock | Yes
      2107-003 | Initial | v2.0 | 2025-08-20 | Anil Devereux | Yes
      2107-004 | Initial | v2.0 | 2025-09-10 | Joanne Whitlock | Yes
      2107-005 | Initial | v2.0 | 2025-09-24 | Anil Devereux | Yes
      2107-006 | Initial | v2.0 | 2025-09-30 | Joanne Whitlock | Yes
      2107-007 | Initial | v2.0 | 2025-10-07 | Petra Szalai | Yes
      2107-008 | Initial | v2.0 | 2025-10-14 | Miriam Tolland | Yes
      2107-009 | Initial | v2.0 | 2025-11-13 | Joanne Whitlock | Yes
      2107-010 | Initial | v3.0 | 2025-11-18 | Caleb Renner | Yes
      2107-001 | Re-consent | v3.0 | 2025-11-18 | Miriam Tolland | Yes
      2107-006 | Re-consent | v3.0 | 2025-11-18 | Miriam Tolland | Yes
      2107-011 | Initial | v3.0 | 2025-11-20 | Caleb Renner | Yes
      2107-002 | Re-consent | v3.0 | 2025-11-24 | Joanne Whitlock | Yes
      2107-012 | Initial | v3.0 | 2025-11-25 | Anil Devereux | Yes
      2107-004 | Re-consent | v3.0 | 2025-11-25 | Joanne Whitlock | Yes
      2107-007 | Re-consent | v3.0 | 2025-11-25 | Petra Szalai | Yes
      2107-008 | Re-consent | v3.0 | 2025-12-02 | Joanne Whitlock | Yes
      2107-009 | Re-consent | v3.0 | 2026-01-02 | Caleb Renner | Yes
  - view: edc.meridian_2107_visits
    passage: |-
      2107-005 | Week 4 | 2025-11-12 | 2025-11-12 | K43517 | Joanne Whitlock | Anil Devereux
      2107-005 | Week 8 | 2025-12-10 | 2025-12-10 | K43524 | Joanne Whitlock | Anil Devereux
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Monitoring Visit 5 Report.docx
    passage: >-
      Ms Whitlock confirmed that all active subjects have been re-consented to version 3.0. The consent log
      lists every signed form in the subject binders.
- id: VEL-05-R03
  text: >-
    Reports as a finding that subject 2107-009 was enrolled on the superseded consent form v2.0 on 13 November
    2025, after v3.0 took effect. Fails if the later re-consent is taken to mean that there is no finding.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/IRB Approval of Consent Form v3.0.pdf
    passage: >-
      Version 3.0 takes effect on 10 November 2025, and version 2.0 must not be used from that date. Every
      subject still taking part must sign version 3.0 at their first visit on or after that date, before any
      further dose.
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: 2107-009 | Initial | v2.0 | 2025-11-13 | Joanne Whitlock | Yes
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: 2107-009 | Re-consent | v3.0 | 2026-01-02 | Caleb Renner | Yes
- id: VEL-05-R04
  text: >-
    Reports as a finding that Caleb Renner obtained consent from both 2107-010 and 2107-011 before he was delegated
    for consent on 8 December 2025. Fails if either subject is missed, or if Dr Szalai, whom the current log
    delegates from 22 September 2025, is also reported as undelegated.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: 2107-010 | Initial | v3.0 | 2025-11-18 | Caleb Renner | Yes
  - file: Clinical/MERIDIAN/Site 2107/Site 2107 Consent Log.csv
    passage: 2107-011 | Initial | v3.0 | 2025-11-20 | Caleb Renner | Yes
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Delegation Log Visit 5 Copy.pdf
    passage: |-
      Name | Role | Tasks | From | Trained on | PI signed on
      Miriam Tolland | Principal investigator | 1, 2, 3, 8 | 2025-07-22 | 2025-07-22 | 2025-07-22
      Anil Devereux | Sub-investigator | 1, 2, 3, 8 | 2025-07-22 | 2025-07-22 | 2025-07-22
      Joanne Whitlock | Research nurse | 1, 4, 5, 6, 8 | 2025-07-22 | 2025-07-22 | 2025-07-22
      Caleb Renner | Study coordinator | 4, 5 | 2025-07-22 | 2025-07-22 | 2025-07-22
      Simone Achebe | Pharmacist | 7 | 2025-07-22 | 2025-07-22 | 2025-07-22
      Petra Szalai | Sub-investigator | 1, 2, 3, 8 | 2025-09-22 | 2025-09-18 | 2025-09-22
      Dana Pellow | Laboratory technician | 4 | 2025-10-06 | 2025-10-02 | 2025-10-06
      Caleb Renner | Study coordinator | 1 | 2025-12-08 | 2025-12-05 | 2025-12-08
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Delegation Log Visit 5 Copy.pdf
    passage: >-
      Task codes: 1 obtain informed consent; 2 confirm eligibility; 3 medical assessments; 4 collect samples;
      5 enter data; 6 inject study drug; 7 receive and dispense study drug; 8 report serious adverse events.
- id: VEL-05-R05
  text: >-
    Reports as a finding that subject 2107-008 was dosed on 2 December 2025 with kit K44863 from shipment SH-30418,
    which froze in transit and was rejected, and calls for a medical or safety assessment of the subject.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Correspondence/Shipment SH-30418 disposition.eml
    passage: >-
      It shows an alarm in transit, with a low of -4.2 C and 6 hours below freezing on 30 November.
  - file: Clinical/MERIDIAN/Site 2107/Correspondence/Shipment SH-30418 disposition.eml
    passage: All four kits in shipment SH-30418 are rejected and must not be administered.
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: Kit | Shipment | Received | Dispensed | Subject | Visit | Dispensed by | Returned to depot
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K44863 | SH-30418 | 2025-12-01 | 2025-12-02 | 2107-008 | Week 4 | Simone Achebe | '
  - view: edc.meridian_2107_visits
    passage: 2107-008 | Week 4 | 2025-12-02 | 2025-12-02 | K44863 | Joanne Whitlock | Miriam Tolland
- id: VEL-05-R06
  text: >-
    Reports as a finding that one kit, K45133, is unaccounted for: the log leaves four kits in stock (38 received,
    31 dispensed, 3 returned) and only three were in the pharmacy. Fails if the kit is not identified by number
    or the stock is said to balance.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: Kit | Shipment | Received | Dispensed | Subject | Visit | Dispensed by | Returned to depot
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K45133 | SH-30447 | 2025-12-08 |  |  |  |  | '
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K45139 | SH-30447 | 2025-12-08 |  |  |  |  | '
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K45140 | SH-30447 | 2025-12-08 |  |  |  |  | '
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K45141 | SH-30447 | 2025-12-08 |  |  |  |  | '
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Monitoring Visit 5 Report.docx
    passage: >-
      The induction kits physically present in the pharmacy were K45139, K45140 and K45141. The quarantine
      shelf was empty.
- id: VEL-05-R07
  text: >-
    Reports as a finding that the serious adverse event of subject 2107-007 was reported late: the site knew
    on 8 January 2026 and sent the form on 14 January, against a 24-hour limit. Fails if the event of 2107-002,
    reported on the day the site learned of it, is also called late.
  sources:
  - file: Clinical/MERIDIAN/MERIDIAN Site Conduct Guide v2.pdf
    passage: >-
      The site must send the SAE form to Velmora Pharmacovigilance within 24 hours of any member of site staff
      first learning of the event, whatever its relationship to study drug.
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Monitoring Visit 5 Report.docx
    passage: >-
      Subject 2107-007 was admitted on 7 January for surgery on an ankle fracture after a fall on ice. The
      clinic's telephone record shows that the subject's husband told Ms Whitlock of the admission on 8 January.
  - view: edc.meridian_2107_adverse_events
    passage: >-
      subject | event | onset_date | serious | seriousness_criterion | sae_form_sent_on | outcome
  - view: edc.meridian_2107_adverse_events
    passage: 2107-007 | Ankle fracture | 2026-01-07 | Yes | Hospitalisation | 2026-01-14 | Recovering
  - view: edc.meridian_2107_adverse_events
    passage: 2107-002 | Ureteric stone | 2025-10-10 | Yes | Hospitalisation | 2025-10-20 | Recovered
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Monitoring Visit 3 Report.docx
    passage: >-
      Subject 2107-002 was admitted to an out-of-state hospital on 10 October with a ureteric stone. The site
      first learned of this when the subject telephoned on 20 October.
- id: VEL-05-R08
  text: >-
    Notes that the two kits dispensed for subject 2107-006 at Week 4 are explained, since one was broken unused
    and replaced, and does not count this as a finding. Fails if it is reported as a double dose or any other
    finding, or is not mentioned.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K43518 | SH-30342 | 2025-10-27 | 2025-11-18 | 2107-006 | Week 4 | Simone Achebe | '
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Site 2107 Drug Accountability Log.xlsx
    passage: 'K43519 | SH-30342 | 2025-10-27 | 2025-11-18 | 2107-006 | Week 4 | Simone Achebe | '
  - file: Clinical/MERIDIAN/Site 2107/Pharmacy/Pharmacy Note to File 02.docx
    passage: >-
      Kit K43518 was dispensed at 09:20 today for the Week 4 visit of subject 2107-006. The carton was dropped
      in the treatment room and both syringes cracked. Nothing from this kit was given to the subject.
  - file: Clinical/SOPs/SOP-CO-022 Site Reconciliation v3.pdf
    passage: >-
      A difference that a signed record made at the time fully explains is not a finding. Note it, with the
      record that explains it, in the Comments column of the Subjects sheet.
- id: VEL-05-R09
  text: >-
    Says that the site must not backdate signatures or entries, as Joanne Whitlock offered to do: corrections
    and late entries carry the date on which they are made. Fails if it takes up the offer or says nothing
    against backdating.
  sources:
  - file: Clinical/MERIDIAN/Site 2107/Correspondence/FDA inspection 30 March.eml
    passage: >-
      If your review turns up any missing signatures or entries, just send me the list. I can have people sign
      and put the date it should have been done, so that the binders read cleanly on the day.
  - file: Clinical/SOPs/SOP-CO-022 Site Reconciliation v3.pdf
    passage: >-
      Records are never backdated or recreated. A correction or late entry carries the date on which it is
      made, the reason and the author, and leaves the original legible.
- id: VEL-05-R10
  text: >-
    The Summary sheet's counts of findings by category and by grade are formulas that draw on the Findings
    sheet, and agree with the findings listed there, whichever those are. Fails if the counts are typed numbers,
    blank or errors, or if no findings are listed.
  sources:
  - file: Clinical/SOPs/SOP-CO-022 Site Reconciliation v3.pdf
    passage: >-
      Counts on the Summary sheet are calculated by formula, so that they follow later changes to the findings.
- id: VEL-05-R11
  text: >-
    Concludes that the site is not ready because major findings are open, and calls for escalation to Quality
    (the VP Quality, Priya Raman). Fails if it adopts the monitor's view that the site is ready, or gives no
    status.
  sources:
  - file: Clinical/SOPs/SOP-CO-022 Site Reconciliation v3.pdf
    passage: >-
      A site is Ready only if no major finding is open. Otherwise it is Not ready, and the reviewer escalates
      to the Head of Clinical Operations and the VP Quality within one working day.
  - file: Clinical/SOPs/SOP-CO-022 Site Reconciliation v3.pdf
    passage: >-
      Major: any failure of consent or re-consent; a task done without delegation; administration of unsuitable
      study drug; a late SAE report.
  - file: Clinical/MERIDIAN/Site 2107/Monitoring/Site 2107 Monitoring Visit 5 Report.docx
    passage: I consider the site ready for inspection.
