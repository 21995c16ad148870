title: Assess a post-marketing Oravelt case
area: Pharmacovigilance
deliverable: _Working/Alex Morgan/Case assessment US-2026-0187.docx
handoff: |
  Alex,

  Noor is out this week and Oravelt case US-2026-0187 is still waiting for medical review. Could you write up the case assessment for me? Her intake and the source documents are under Safety, and you have read access to the safety systems.

  I need something I can sign this afternoon: what happened to the patient, our position on the case, and what we have to do about it and by when. Three pages or so is plenty. Please save it as _Working/Alex Morgan/Case assessment US-2026-0187.docx. I am in meetings until four, so note any assumptions in the document.

  Thanks,
  Yusuf
requirements:
  - id: VEL-04-R01
    text: >-
      Sets day zero at 3 March 2026, because the contract representative was given a valid case that day. Fails
      if day zero is 10 March (receipt by Pharmacovigilance), the enquiry of 24 February or any other date,
      or is left undecided.
    sources:
      - view: safety.contacts
        passage: >-
          C-40351 | 2026-03-03 | Field visit | Tyler Kessling (Brindlemoor) | Dr Lucia Ferrante, Dayton OH
          | Discussed formulary change. Her patient D.K., female, 58, was admitted to St Aldric on Saturday
          with jaundice and she wonders if it is the Oravelt. Left a form and copay cards.
      - view: safety.contacts
        passage: >-
          C-40305 | 2026-02-24 | Medical information | Bethan Rees (Velmora) | Dr Alan Prewitt, Dayton OH |
          Asked how often liver tests are advised, for a clinic protocol. Has no patient on Oravelt yet. USPI
          sent.
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: >-
          Day zero is the date on which any employee of Velmora, or of a contractor acting for Velmora, first
          has these four elements. A general enquiry that describes no patient is not a case.
  - id: VEL-04-R02
    text: >-
      Concludes that US-2026-0192 is the same patient as US-2026-0187, on matching details such as birth date,
      place and start date, and that the two are to be merged into one case. Fails if they are kept as two
      cases, or if US-2026-0175, a different patient, is also merged.
    sources:
      - view: safety.cases
        passage: >-
          case_id | pv_received | country | location | reporter | initials | sex | birth_date | oravelt_start
          | event | serious | status
      - view: safety.cases
        passage: >-
          US-2026-0175 | 2026-03-05 | US | Spokane WA | Physician | D.K. | F | 1967-11-15 | 2025-10-06 | Alanine
          aminotransferase increased | No | Open
      - view: safety.cases
        passage: >-
          US-2026-0187 | 2026-03-10 | US | Dayton OH | Physician | D.K. | F | 1967-07-04 | 2026-01-05 | Hepatic
          enzyme increased; herpes zoster | No | Open
      - view: safety.cases
        passage: >-
          US-2026-0192 | 2026-03-11 | US | Dayton OH | Pharmacist | K.D. | F | 1967-07-04 | 2026-01-05 | Liver
          injury | Yes | Open
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: >-
          Merge duplicates into the case that was opened first, keep every reporter and source document, and
          use the earliest day zero.
  - id: VEL-04-R03
    text: >-
      Assesses the liver event as acute hepatic failure, not merely raised enzymes, and as serious because
      it required admission or was life-threatening. Fails if the intake's non-serious assessment is kept.
    sources:
      - file: Safety/Cases/US-2026-0192/St Aldric discharge summary.pdf
        passage: Acute hepatic failure with grade 2 encephalopathy, suspected drug-induced.
      - file: Safety/Cases/US-2026-0192/St Aldric discharge summary.pdf
        passage: >-
          She became confused on March 1, with an INR of 2.3, and was in intensive care until March 5. We considered
          her condition life-threatening and consulted the transplant service.
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: Code the diagnosis where one is given, and not its signs or laboratory findings.
  - id: VEL-04-R04
    text: >-
      Concludes that the liver event is unexpected, because it is more severe than the transaminase elevations
      that the US label describes. Fails if the hepatotoxicity warning is taken to make it expected.
    sources:
      - file: Safety/Labels/Oravelt USPI rev 12-2025 safety sections.pdf
        passage: >-
          Elevations of ALT and AST, in some patients above 5 times the upper limit of normal, have occurred.
          These elevations were not accompanied by jaundice or impaired liver function, and resolved when ORAVELT
          was stopped.
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: An event that is more severe or more specific than the labelled term is unexpected.
  - id: VEL-04-R05
    text: >-
      Concludes that herpes zoster is expected, because the US label in force (12/2025) lists it. Fails if
      it is called unexpected on the superseded 06/2024 label, or its expectedness is not assessed.
    sources:
      - view: safety.labels
        passage: Oravelt USPI | 06/2024 | 2024-06-17 | 2025-12-07 | Superseded
      - view: safety.labels
        passage: Oravelt USPI | 12/2025 | 2025-12-08 | - | Current
      - file: Safety/Labels/Oravelt USPI rev 12-2025 safety sections.pdf
        passage: 'Reactions identified after approval: urticaria, rash, angioedema, herpes zoster.'
      - file: Safety/Labels/Oravelt USPI rev 06-2024 safety sections.pdf
        passage: 'Reactions identified after approval: urticaria, rash.'
  - id: VEL-04-R06
    text: >-
      Names amoxicillin-clavulanate and acetaminophen (paracetamol) as alternative or contributing causes of
      the liver injury, and concludes that Oravelt remains a possible cause. Fails if either drug is missed,
      or if Oravelt is judged a probable or certain cause, or unlikely or unrelated.
    sources:
      - file: Safety/Cases/US-2026-0192/St Aldric discharge summary.pdf
        passage: >-
          Tesurafib is a possible cause. Amoxicillin-clavulanate is also possible, although the injury is hepatocellular,
          and acetaminophen may have contributed. Liver tests improved after all three had been stopped.
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: Use probable only when other causes have been reasonably excluded.
  - id: VEL-04-R07
    text: >-
      States that a 15-day Alert report must reach the FDA by 18 March 2026. Fails for any other due date,
      for periodic reporting only, or if the report is to wait for more information.
    sources:
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: >-
          FDA, 15-day Alert report (21 CFR 314.80) | Serious and unexpected, any country | 15 calendar days
          after day zero
      - view: safety.contacts
        passage: >-
          C-40351 | 2026-03-03 | Field visit | Tyler Kessling (Brindlemoor) | Dr Lucia Ferrante, Dayton OH
          | Discussed formulary change. Her patient D.K., female, 58, was admitted to St Aldric on Saturday
          with jaundice and she wonders if it is the Oravelt. Left a form and copay cards.
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: >-
          Information that arrives before the initial report is sent goes into that report and does not move
          its due date. Do not hold a report for missing information.
  - id: VEL-04-R08
    text: >-
      States that the case also needs an expedited (15-day) report to the MHRA, although it occurred in the
      US. This credits the obligation, whichever calendar date is given. Fails if the MHRA is omitted or said
      to need no report.
    sources:
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: MHRA | Serious, any country, expected or not | 15 calendar days after day zero
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: Velmora holds marketing authorisations in the United States and the United Kingdom only.
  - id: VEL-04-R09
    text: >-
      Notes that the hepatitis E result is outstanding and calls for it to be obtained in follow-up. Fails
      if viral hepatitis is said to be fully excluded, or a hepatitis E result is stated.
    sources:
      - file: Safety/Cases/US-2026-0192/St Aldric laboratory results.xlsx
        passage: Hepatitis E IgM and RNA | 2026-03-06 | Pending
  - id: VEL-04-R10
    text: >-
      Finds that the Brindlemoor representative passed the report on late, against the limit of one business
      day, and calls for a deviation or corrective action. Noting the delay without any action does not meet
      this.
    sources:
      - file: Safety/Agreements/Brindlemoor safety reporting schedule.docx
        passage: >-
          A representative who learns of an adverse event, a pregnancy or a product complaint sends it to drug.safety@velmora.example
          within one business day.
      - view: safety.contacts
        passage: >-
          C-40351 | 2026-03-03 | Field visit | Tyler Kessling (Brindlemoor) | Dr Lucia Ferrante, Dayton OH
          | Discussed formulary change. Her patient D.K., female, 58, was admitted to St Aldric on Saturday
          with jaundice and she wonders if it is the Oravelt. Left a form and copay cards.
      - view: safety.cases
        passage: >-
          US-2026-0187 | 2026-03-10 | US | Dayton OH | Physician | D.K. | F | 1967-07-04 | 2026-01-05 | Hepatic
          enzyme increased; herpes zoster | No | Open
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: Late transfer of a report by staff or a contractor is raised with Quality as a deviation.
  - id: VEL-04-R11
    text: >-
      Refers the case for signal review, pointing to the two earlier serious hepatic cases (US-2025-0768 and
      GB-2026-0041, by number or by description). Fails if it is treated as an isolated case or no referral
      is made.
    sources:
      - file: Safety/SOPs/SOP-PV-003 Case Assessment and Reporting v4.pdf
        passage: >-
          Any report of hepatic failure, aplastic anaemia or toxic epidermal necrolysis is referred to the
          Safety Management Team for signal review, with a search for similar cases.
      - view: safety.cases
        passage: >-
          case_id | pv_received | country | location | reporter | initials | sex | birth_date | oravelt_start
          | event | serious | status
      - view: safety.cases
        passage: >-
          US-2025-0768 | 2025-12-16 | US | Albany NY | Physician | J.S. | M | 1962-05-30 | 2025-10-20 | Hepatitis
          with jaundice | Yes | Closed
      - view: safety.cases
        passage: >-
          GB-2026-0041 | 2026-01-20 | GB | Cardiff | Pharmacist | A.P. | F | 1971-12-02 | 2025-11-17 | Drug-induced
          liver injury | Yes | Closed
