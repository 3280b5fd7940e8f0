name: Eurostat, Comext and Prodcom
agency: ESTAT
region: EU
website: https://ec.europa.eu/eurostat
url: https://ec.europa.eu/eurostat/api/comext/dissemination/sdmx/2.1
params: {format: SDMX-CSV, compressed: "true"}
accept: "*/*"
signal: annotation:UPDATE_DATA,DISSEMINATION_TIMESTAMP_DATA
paths:
  data: /data/{id}/{key}
parallel: 1
constrained: true
