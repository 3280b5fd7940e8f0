name: Deutsche Bundesbank
agency: BBK
region: DE
website: https://www.bundesbank.de
url: https://api.statistiken.bundesbank.de/rest
accept: xml
paths:
  data: /data/{id}/{key}
  structure: /metadata/{type}/BBK/{id?}
