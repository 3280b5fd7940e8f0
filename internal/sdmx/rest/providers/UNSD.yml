name: United Nations Statistics Division
region: World
website: https://data.un.org
url: https://data.un.org/legacy/ws/rest
accept: xml
