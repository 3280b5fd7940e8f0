name: STATEC, Luxembourg
region: LU
website: https://lustat.statec.lu
url: https://lustat.statec.lu/rest
