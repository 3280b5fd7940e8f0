-- regions.entities.csv separates the items of a list with "|".
CREATE MACRO items(text) AS coalesce(string_split(text, '|'), []);

SELECT * REPLACE (items(member_of) AS member_of, items(aliases) AS aliases, items(successors) AS successors)
FROM step.entities
