name: World Integrated Trade Solution
agency: WBG_WITS
region: World
website: https://wits.worldbank.org
url: https://wits.worldbank.org/API/V1/SDMX/V21/rest
accept: generic
paths:
  data: /data/{id}/{key}/
  structure: /{type}/{agency}/{id}/{version}/
