name: Statistics Canada, high-frequency electricity data
region: CA
website: https://www.statcan.gc.ca
url: https://api.statcan.gc.ca/hfed-dehf/sdmx/rest
