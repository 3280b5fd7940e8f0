name: Eurostat
agency: ESTAT
region: EU
website: https://ec.europa.eu/eurostat
url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1
params: {format: SDMX-CSV, compressed: "true"}
accept: "*/*"
signal: annotation:UPDATE_DATA,DISSEMINATION_TIMESTAMP_DATA
paths:
  data: /data/{id}/{key}
  structure: /{type}/ESTAT/{id}/{version}
parallel: 1 # Requests side by side are sent to the queue.
constrained: true
elsewhere: {prefix: DS-, from: /api/dissemination/, to: /api/comext/dissemination/}
v2:
  url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/3.0
  params: {format: csvdata, formatVersion: "2.0", compress: "true", compressed: ""}
  paths:
    data: /data/dataflow/{agency}/{id}/{version}/{key}
    structure: /structure/{type}/ESTAT/{id}/{version}
