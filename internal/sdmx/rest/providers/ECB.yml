name: European Central Bank
agency: ECB
region: EU
website: https://data.ecb.europa.eu
url: https://data-api.ecb.europa.eu/service
accept: xml
signal: http
