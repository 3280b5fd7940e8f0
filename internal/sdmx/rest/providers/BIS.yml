name: Bank for International Settlements
agency: BIS
region: World
website: https://data.bis.org
url: https://stats.bis.org/api/v1
params: {format: csv}
v2:
  url: https://stats.bis.org/api/v2
