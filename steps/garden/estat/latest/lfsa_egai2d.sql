-- The regions dataset knows Eurostat's codes, EL and UK too. The other
-- aggregates are named in lfsa_egai2d.countries.json.
-- The key holds codes, so that an indicator keeps its id when Eurostat rewords a label.
SELECT
    harmonize(geo) AS country,
    year,
    isco08 AS occupation,
    sex,
    age,
    concat(isco08_label, ' (', isco08, ')') AS occupation_label,
    coalesce(sex_label, sex) AS sex_label,
    coalesce(age_label, age) AS age_label,
    round(obs_value * 1000)::BIGINT AS employed,
    coalesce(obs_flag_label, obs_flag) AS status,
    time_period
FROM meadow.lfsa_egai2d
WHERE obs_value IS NOT NULL
