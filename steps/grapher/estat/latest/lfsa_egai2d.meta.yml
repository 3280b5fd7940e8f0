dataset:
  title: Employment by occupation, sex and age

tables:
  lfsa_egai2d:
    # Each combination of the key's other columns is an indicator of its own.
    primary_key: [country, year, occupation, sex, age]
    variables:
      employed:
        title: "Employed people: << occupation_label >>, << sex_label >>, << age_label >>"
