name: State Statistics Service of Ukraine
agency: SSSU
region: UA
website: https://stat.gov.ua
url: https://stat.gov.ua/sdmx/workspaces/default:integration/registry/sdmx/2.1
v2:
  url: https://stat.gov.ua/sdmx/workspaces/default:integration/registry/sdmx/3.0
