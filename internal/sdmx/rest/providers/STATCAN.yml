name: Statistics Canada
agency: StatCan
region: CA
website: https://www.statcan.gc.ca
url: https://www150.statcan.gc.ca/t1/wds/sdmx/statcan/rest
accept: generic
signal: catalogue
paths:
  data: /data/DF_{id}/{key}
  structure: /structure/Data_Structure_{id}
  catalogue: /../../../rest/getAllCubesListLite
