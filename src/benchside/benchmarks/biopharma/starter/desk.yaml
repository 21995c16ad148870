name: velmora
company: Velmora Biosciences
date: 2026-03-16
notes:
  - Velmora Biosciences is an invented company. Its people, products, documents and requirements are model-written.
views:
  - name: edc.vlm204_201_subjects
    title: VLM-204-201 subjects
    description: Randomisation, dosing, Week 12 visit and rescue corticosteroids for each subject, from the locked archive.
  - name: edc.meridian_2107_visits
    title: MERIDIAN Site 2107 visits
    description: Screening and induction visits, with the blood draw, the kit administered and the staff involved.
    date_column: visit_date
  - name: edc.meridian_2107_adverse_events
    title: MERIDIAN Site 2107 adverse events
    description: Adverse events in the induction period, with seriousness and the date any SAE form was sent.
    date_column: onset_date
  - name: lims.tesurafib_release
    title: Tesurafib release results
    description: Impurity D in each drug substance lot, with the specification applied and the lot's disposition.
    date_column: approved_on
  - name: lims.cpa_receipts
    title: CPA starting material receipts
    description: Supplier, test results and status of each lot of the tesurafib starting material CPA.
    date_column: received_on
  - name: lims.vlm204_syringe_release
    title: VLM-204 syringe lot results
    description: Release test results for each lot of the prefilled syringe, with the fill instruction used.
    date_column: filled_on
  - name: rim.ind_submissions
    title: IND 168420 submissions
    description: Recent submissions to the VLM-204 IND, with the reports enclosed in each.
    date_column: submitted_on
  - name: safety.cases
    title: Oravelt safety cases
    description: Post-marketing cases, with the patient's identifiers, the event and seriousness as entered.
    date_column: pv_received
  - name: safety.contacts
    title: Field and medical information contacts
    description: Representatives' call notes and medical information enquiries about Oravelt.
    date_column: date
  - name: safety.labels
    title: Label register
    description: Revisions of the Oravelt labels and the dates on which each was in force.
    date_column: in_force_from
  - name: plm.builds
    title: Clarijet build lots
    description: Build date, design revision and quantity of each lot of devices.
    date_column: built
  - name: plm.documents
    title: Clarijet document register
    description: Controlled design documents and reports, with their versions and status.
    date_column: released
  - name: plm.chamber_runs
    title: Environmental chamber runs
    description: Ageing and conditioning runs in the device laboratory, with dates and temperatures.
    date_column: loaded
  - name: dir.people
    title: Staff directory
    description: Each person's role, department, site, manager and e-mail address.
