SELECT country_name, country_code, year, value AS population
FROM snapshot.population
