name: International Monetary Fund
region: World
website: https://data.imf.org
url: https://api.imf.org/external/sdmx/2.1
accept: xml
signal: attribute:UPDATE_DATE
v2:
  url: https://api.imf.org/external/sdmx/3.0
  accept: csv
