name: IMF SDMX Central
region: World
website: https://sdmxcentral.imf.org
url: https://sdmxcentral.imf.org/ws/public/sdmxapi/rest
accept: xml
