-- The World Bank's own aggregates have the level NA, and unclassified economies INX.
-- Every other level must be the code of a group in the regions dataset.
-- The Channel Islands (CHI) are excluded because they are two countries here.
SELECT harmonize(code) AS country, harmonize(income_level_id) AS income_group
FROM meadow.income_groups
WHERE income_level_id NOT IN ('NA', 'INX')
