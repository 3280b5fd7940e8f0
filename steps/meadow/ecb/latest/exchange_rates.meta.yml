tables:
  exchange_rates:
    primary_key: [currency, date]
