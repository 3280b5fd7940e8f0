dataset:
  title: Population

tables:
  population:
    primary_key: [country, year]
    checks:
      - range: {column: population, min: 1}
    variables:
      population:
        title: Population
        unit: people
        short_unit: ""
