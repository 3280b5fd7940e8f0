name: Organisation for Economic Co-operation and Development
region: World
website: https://data-explorer.oecd.org
url: https://sdmx.oecd.org/public/rest
accept: csv
signal: constraint
requests_per_hour: 60
v2:
  url: https://sdmx.oecd.org/public/rest/v2
