name: Statistics Canada, energy information
region: CA
website: https://www.statcan.gc.ca
url: https://api.statcan.gc.ca/ccei-ccie/sdmx/rest
