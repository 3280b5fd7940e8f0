-- snapshot.lfsa_egai2d has only the codes; the _labelled table adds their names.
SELECT
    freq,
    geo,
    time_period,
    year(period_start)::INTEGER AS year,
    isco08,
    isco08_label,
    sex,
    sex_label,
    age,
    age_label,
    unit,
    obs_value,
    obs_flag,
    obs_flag_label
FROM snapshot.lfsa_egai2d_labelled
