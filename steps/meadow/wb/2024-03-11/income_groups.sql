-- The descriptor's read.records points at the list; nested fields arrive as region_id and so on.
SELECT id AS code, name, region_id, income_level_id
FROM snapshot.income_groups
