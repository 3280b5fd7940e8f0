SELECT r->>'id' AS code, r->>'name' AS name, r->'region'->>'id' AS region_id, r->'incomeLevel'->>'id' AS income_level_id
FROM (SELECT unnest(json->'$[1][*]') AS r FROM snapshot.income_groups)
