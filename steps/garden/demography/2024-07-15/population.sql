-- The World Bank mixes its own aggregates in with the countries. They are listed in
-- population.excluded_countries.json, since they would count twice in any region.
SELECT harmonize(country_code) AS country, year::INTEGER AS year, population::BIGINT AS population
FROM meadow.population
