-- The regions dataset knows Eurostat's codes, EL and UK too. The other
-- aggregates are named in lfsa_egai2d.countries.json.
SELECT
    harmonize(geo) AS country,
    year,
    concat(isco08_label, ' (', isco08, ')') AS occupation,
    coalesce(sex_label, sex) AS sex,
    coalesce(age_label, age) AS age,
    round(obs_value * 1000)::BIGINT AS employed
FROM meadow.lfsa_egai2d
WHERE obs_value IS NOT NULL
