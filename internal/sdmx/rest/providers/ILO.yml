name: International Labour Organization
agency: ILO
region: World
website: https://ilostat.ilo.org
url: https://sdmx.ilo.org/rest
accept: csv
signal: annotation:LAST_UPDATE
