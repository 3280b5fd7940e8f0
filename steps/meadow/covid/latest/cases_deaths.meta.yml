tables:
  cases_deaths:
    primary_key: [country, date_reported]
    checks:
      - range: {column: cumulative_cases, min: 0}
      - range: {column: cumulative_deaths, min: 0}
