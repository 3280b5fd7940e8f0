name: UNICEF
region: World
website: https://data.unicef.org
url: https://sdmx.data.unicef.org/ws/public/sdmxapi/rest
params: {format: csvdata}
