dataset:
  title: Countries and regions
  description: Every ISO 3166 country, Kosovo, the main former states, and some other places and groupings, with codes, other spellings and continents.
  update_period_days: 0

definitions:
  common:
    origins:
      - producer: etl
        title: Countries and regions, after ISO 3166
        url_main: https://github.com/etl/etl
        license: {name: MIT}

tables:
  regions:
    primary_key: [code]
    checks:
      - not_null: [name, region_type]
      - accepted_values: {column: region_type, values: [country, continent, income_group, aggregate, other]}
      - name: each continent is itself a region
        sql: FROM regions WHERE continent NOT IN (SELECT name FROM regions WHERE region_type = 'continent')
      - name: no spelling or code stands for two regions
        sql: |
          SELECT lower(strip_accents(spelling)) AS spelling, min(name) AS one, max(name) AS another
          FROM (SELECT name, unnest([name, code, iso_alpha2, iso_alpha3] || aliases) AS spelling FROM regions)
          WHERE spelling IS NOT NULL
          GROUP BY 1
          HAVING one <> another
