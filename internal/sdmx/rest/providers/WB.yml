name: World Bank
agency: WB
region: World
website: https://data.worldbank.org
url: https://api.worldbank.org/v2/sdmx/rest
accept: generic
max_observations: 15000
paths:
  data: /data/{id}/{key}/
  structure: /{type}/{agency}/{id}/{version}/
