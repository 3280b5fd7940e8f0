name: UN Economic and Social Commission for Asia and the Pacific
region: Asia-Pacific
website: https://dataexplorer.unescap.org
url: https://api-dataexplorer.unescap.org/rest
