name: Norges Bank
agency: NB
region: NO
website: https://www.norges-bank.no
url: https://data.norges-bank.no/api
accept: generic
