tables:
  population:
    primary_key: [country_code, year]
