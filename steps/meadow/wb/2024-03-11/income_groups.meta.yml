tables:
  income_groups:
    primary_key: [code]
    checks:
      - accepted_values: {column: income_level_id, values: [HIC, UMC, LMC, LIC, INX, NA]}
