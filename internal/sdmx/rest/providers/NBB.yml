name: National Bank of Belgium
region: BE
website: https://www.nbb.be
url: https://nsidisseminate-stat.nbb.be/rest
