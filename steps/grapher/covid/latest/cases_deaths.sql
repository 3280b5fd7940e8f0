-- Titles, units, origins and the key all come with the columns.
SELECT * FROM garden.cases_deaths
