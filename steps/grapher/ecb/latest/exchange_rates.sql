FROM garden.exchange_rates
