-- An export in SQL writes each table as CSV, with a README of its sources.
SELECT * FROM garden.cases_deaths
