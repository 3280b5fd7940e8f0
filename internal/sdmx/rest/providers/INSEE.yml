name: Institut national de la statistique et des études économiques
agency: FR1
region: FR
website: https://www.insee.fr
url: https://bdm.insee.fr/series/sdmx
accept: xml
signal: attribute:LAST_UPDATE
