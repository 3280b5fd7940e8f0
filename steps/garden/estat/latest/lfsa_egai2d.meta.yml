dataset:
  title: Employment by occupation, sex and age
  update_period_days: 90

tables:
  lfsa_egai2d:
    primary_key: [country, year, occupation, sex, age]
    checks:
      - range: {column: employed, min: 0}
    variables:
      employed:
        title: Employed people
        unit: people
        short_unit: ""
        processing_level: minor
        description_short: People in work, by the occupation of their main job (ISCO-08).
        description_key:
          - The figures are estimates from a household survey. Eurostat withholds those that rest on too few answers.
          - The survey's definitions changed in 2021, so earlier years are not fully comparable.
      occupation_label: {role: label, title: Occupation}
      sex_label: {role: label}
      age_label: {role: label}
      status: {role: status, title: Status}
      time_period: {role: period}
