SELECT
    freq,
    currency,
    currency_label,
    currency_denom,
    exr_type,
    exr_suffix,
    time_period,
    period_start AS date,
    obs_value,
    unit_mult::INTEGER AS unit_mult,
    obs_status,
    obs_status_label
FROM snapshot.exchange_rates_labelled
