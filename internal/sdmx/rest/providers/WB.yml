name: World Bank
agency: WB
region: World
website: https://data.worldbank.org
url: https://api.worldbank.org/v2/sdmx/rest
accept: generic
paths:
  data: /data/{id}/{key}/
  structure: /{type}/{agency}/{id}/{version}/
