name: Istituto nazionale di statistica
agency: IT1
region: IT
website: https://www.istat.it
url: https://esploradati.istat.it/SDMXWS/rest
accept: csv
signal: annotation:LAST_UPDATE
requests_per_minute: 4 # Past about five a minute, the address is banned for days.
bans: true
parallel: 1
