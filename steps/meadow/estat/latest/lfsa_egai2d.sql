-- snapshot.lfsa_egai2d has only the codes; the _labelled table adds their names.
SELECT
    geo,
    year(period_start)::INTEGER AS year,
    isco08,
    isco08_label,
    sex,
    sex_label,
    age,
    age_label,
    unit,
    obs_value,
    obs_flag
FROM snapshot.lfsa_egai2d_labelled
