# The built-in providers. Their keys are those under providers in etl.yml, and two more:
#   v2         what differs under api: v2
#   elsewhere  for dataflows whose ids start with prefix, to replaces from in the url

ESTAT:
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
  elsewhere: {prefix: DS-, from: /api/dissemination/, to: /api/comext/dissemination/}
  v2:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/3.0
    params: {format: csvdata, formatVersion: "2.0", compress: "true", compressed: ""}
    paths:
      data: /data/dataflow/{agency}/{id}/{version}/{key}
      structure: /structure/{type}/ESTAT/{id}/{version}

ECB:
  name: European Central Bank
  agency: ECB
  region: EU
  website: https://data.ecb.europa.eu
  url: https://data-api.ecb.europa.eu/service
  accept: xml
  signal: http

OECD:
  name: Organisation for Economic Co-operation and Development
  region: World
  website: https://data-explorer.oecd.org
  url: https://sdmx.oecd.org/public/rest
  accept: csv
  signal: constraint
  requests_per_hour: 60
  v2:
    url: https://sdmx.oecd.org/public/rest/v2

ILO:
  name: International Labour Organization
  agency: ILO
  region: World
  website: https://ilostat.ilo.org
  url: https://sdmx.ilo.org/rest
  accept: csv
  signal: annotation:LAST_UPDATE

IMF:
  name: International Monetary Fund
  region: World
  website: https://data.imf.org
  url: https://api.imf.org/external/sdmx/2.1
  accept: xml
  signal: attribute:UPDATE_DATE
  v2:
    url: https://api.imf.org/external/sdmx/3.0
    accept: csv

BIS:
  name: Bank for International Settlements
  agency: BIS
  region: World
  website: https://data.bis.org
  url: https://stats.bis.org/api/v1
  params: {format: csv}
  v2:
    url: https://stats.bis.org/api/v2

WB:
  name: World Bank
  agency: WB
  region: World
  website: https://data.worldbank.org
  url: https://api.worldbank.org/v2/sdmx/rest
  accept: generic
  paths:
    data: /data/{id}/{key}/
    structure: /{type}/{agency}/{id}/{version}/

UNICEF:
  name: UNICEF
  region: World
  website: https://data.unicef.org
  url: https://sdmx.data.unicef.org/ws/public/sdmxapi/rest
  params: {format: csvdata}

UNSD:
  name: United Nations Statistics Division
  region: World
  website: https://data.un.org
  url: https://data.un.org/legacy/ws/rest
  accept: xml

ABS:
  name: Australian Bureau of Statistics
  agency: ABS
  region: AU
  website: https://www.abs.gov.au
  url: https://data.api.abs.gov.au/rest
  accept: text/csv

INSEE:
  name: Institut national de la statistique et des études économiques
  agency: FR1
  region: FR
  website: https://www.insee.fr
  url: https://bdm.insee.fr/series/sdmx
  accept: xml
  signal: attribute:LAST_UPDATE

ISTAT:
  name: Istituto nazionale di statistica
  agency: IT1
  region: IT
  website: https://www.istat.it
  url: https://esploradati.istat.it/SDMXWS/rest
  accept: csv
  signal: annotation:LAST_UPDATE
  requests_per_minute: 4 # Past about five a minute, the address is banned for days.
  parallel: 1

BBK:
  name: Deutsche Bundesbank
  agency: BBK
  region: DE
  website: https://www.bundesbank.de
  url: https://api.statistiken.bundesbank.de/rest
  accept: xml
  paths:
    data: /data/{id}/{key}
    structure: /metadata/{type}/BBK/{id?}

STATCAN:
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

NB:
  name: Norges Bank
  agency: NB
  region: NO
  website: https://www.norges-bank.no
  url: https://data.norges-bank.no/api
  accept: generic
