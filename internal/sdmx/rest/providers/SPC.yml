name: Pacific Data Hub
region: Pacific
website: https://stats.pacificdata.org
url: https://stats-nsi-stable.pacificdata.org/rest
signal: constraint
