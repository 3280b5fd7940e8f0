# What harmonize, with_regions and with_population draw on.
steps:
  data://garden/regions/2023-01-01/regions:

  data://meadow/wb/2024-03-11/income_groups:
    - snapshot://wb/2024-03-11/income_groups.json
  data://garden/wb/2024-03-11/income_groups:
    - data://meadow/wb/2024-03-11/income_groups
    - data://garden/regions/2023-01-01/regions

  data://meadow/demography/2024-07-15/population:
    - snapshot://demography/2024-07-15/population.csv
  data://garden/demography/2024-07-15/population:
    - data://meadow/demography/2024-07-15/population
    - data://garden/regions/2023-01-01/regions
