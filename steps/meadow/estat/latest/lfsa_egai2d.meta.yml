tables:
  lfsa_egai2d:
    primary_key: [geo, year, isco08, sex, age]
    checks:
      # Garden multiplies by 1,000, so another unit must stop the build.
      - accepted_values: {column: unit, values: [THS_PER]}
      - accepted_values: {column: freq, values: [A]}
