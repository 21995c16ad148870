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
