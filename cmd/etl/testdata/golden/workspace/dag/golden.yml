# Sample steps on made-up data, built beside the shipped pipelines by golden_test.go.
include: [dag/main.yml]
steps:
  data://meadow/golden/latest/plain: [snapshot://golden/latest/plain.csv]
  data://meadow/golden/latest/european: [snapshot://golden/latest/european.csv]
  data://meadow/golden/latest/records: [snapshot://golden/latest/records.json]
  data://meadow/golden/latest/sheet: [snapshot://golden/latest/sheet.xlsx]
  data://garden/golden/latest/harmonized:
    - data://garden/regions/2023-01-01/regions
  data://garden/golden/latest/totals:
    - data://garden/golden/latest/harmonized
    - data://garden/regions/2023-01-01/regions
    - data://garden/wb/2024-03-11/income_groups
