steps:
  data://meadow/covid/latest/cases_deaths:
    - snapshot://covid/latest/cases_deaths.csv
  data://garden/covid/latest/cases_deaths:
    - data://meadow/covid/latest/cases_deaths
    - data://garden/regions/2023-01-01/regions
    - data://garden/wb/2024-03-11/income_groups
    - data://garden/demography/2024-07-15/population
  data://grapher/covid/latest/cases_deaths:
    - data://garden/covid/latest/cases_deaths
  export://csv/covid/latest/cases_deaths:
    - data://garden/covid/latest/cases_deaths
