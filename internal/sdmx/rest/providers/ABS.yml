name: Australian Bureau of Statistics
agency: ABS
region: AU
website: https://www.abs.gov.au
url: https://data.api.abs.gov.au/rest
accept: text/csv
