-- The file as a typed table. Column names arrive in snake case.
SELECT * FROM snapshot.cases_deaths
WHERE country IS NOT NULL
