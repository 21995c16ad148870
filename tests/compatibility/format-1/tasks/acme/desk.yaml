name: acme
company: Acme
date: 2025-03-10
views:
  - {name: qms.lots, date_column: Opened}
