name: Instituto Nacional de Estadística y Geografía
region: MX
website: https://www.inegi.org.mx
url: https://sdmx.snieg.mx/ServiceV6/rest
accept: generic
paths:
  data: /data/{flow}/{key}/
  structure: /{type}/{agency}/{id}/{version}/
