SELECT id AS code, name, region_id, income_level_id
FROM snapshot.income_groups
