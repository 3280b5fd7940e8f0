name: European Commission, DG Internal Market, Industry, Entrepreneurship and SMEs
agency: GROW
region: EU
website: https://commission.europa.eu
url: https://webgate.ec.europa.eu/grow/redisstat/api/dissemination/sdmx/2.1
params: {format: SDMX-CSV, compressed: "true"}
accept: "*/*"
signal: annotation:UPDATE_DATA,DISSEMINATION_TIMESTAMP_DATA
paths:
  data: /data/{id}/{key}
parallel: 1
constrained: true
