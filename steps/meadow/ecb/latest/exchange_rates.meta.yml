tables:
  exchange_rates:
    primary_key: [currency, date]
    # Garden's titles and units assume all this, so a wider key in the descriptor must stop the build.
    checks:
      - accepted_values: {column: freq, values: [D]}
      - accepted_values: {column: currency_denom, values: [EUR]}
      - accepted_values: {column: exr_type, values: [SP00]}
      - accepted_values: {column: exr_suffix, values: [A]}
      - name: every rate has a multiplier
        sql: FROM exchange_rates WHERE obs_value IS NOT NULL AND unit_mult IS NULL
