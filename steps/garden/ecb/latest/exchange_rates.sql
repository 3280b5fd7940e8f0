-- An entity need not be a country. Holidays are listed without a rate.
SELECT
    concat(currency_label, ' (', currency, ')') AS entity,
    date,
    obs_value AS per_euro,
    1 / obs_value AS in_euros
FROM meadow.exchange_rates
WHERE obs_value IS NOT NULL
