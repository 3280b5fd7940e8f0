steps:
  data://meadow/estat/latest/lfsa_egai2d:
    - snapshot://estat/latest/lfsa_egai2d.sdmx
  data://garden/estat/latest/lfsa_egai2d:
    - data://meadow/estat/latest/lfsa_egai2d
    - data://garden/regions/2023-01-01/regions
  data://grapher/estat/latest/lfsa_egai2d:
    - data://garden/estat/latest/lfsa_egai2d

  data://meadow/ecb/latest/exchange_rates:
    - snapshot://ecb/latest/exchange_rates.sdmx
  data://garden/ecb/latest/exchange_rates:
    - data://meadow/ecb/latest/exchange_rates
  data://grapher/ecb/latest/exchange_rates:
    - data://garden/ecb/latest/exchange_rates
