name: Swiss Federal Statistical Office
region: CH
website: https://stats.swiss
url: https://disseminate.stats.swiss/rest
