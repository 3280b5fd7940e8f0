SELECT
    currency,
    currency_label,
    period_start AS date,
    obs_value,
    obs_status
FROM snapshot.exchange_rates_labelled
