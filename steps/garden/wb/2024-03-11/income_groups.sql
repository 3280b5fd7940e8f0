-- The World Bank's own aggregates have the level NA, and unclassified economies INX.
-- Neither is the code of a group in the regions dataset, so the join leaves them out.
-- The Channel Islands (CHI) are excluded because they are two countries here.
SELECT harmonize(economies.code) AS country, groups.name AS income_group
FROM meadow.income_groups AS economies
JOIN garden.regions AS groups ON groups.code = economies.income_level_id AND groups.region_type = 'income_group'
