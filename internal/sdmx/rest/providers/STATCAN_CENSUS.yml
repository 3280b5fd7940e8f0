name: Statistics Canada, census profile
region: CA
website: https://www.statcan.gc.ca
url: https://api.statcan.gc.ca/census-recensement/profile/sdmx/rest
