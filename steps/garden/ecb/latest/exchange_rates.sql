-- An entity need not be a country. Holidays are listed without a rate.
SELECT
    concat(currency_label, ' (', currency, ')') AS entity,
    date,
    obs_value * pow(10, unit_mult) AS per_euro,
    1 / per_euro AS in_euros,
    CASE WHEN obs_status <> 'A' THEN coalesce(obs_status_label, obs_status) END AS status,
    time_period
FROM meadow.exchange_rates
WHERE obs_value IS NOT NULL
