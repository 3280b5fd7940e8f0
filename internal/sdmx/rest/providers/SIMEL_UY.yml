name: Labour market information system, Uruguay
region: UY
website: https://www.gub.uy/ministerio-trabajo-seguridad-social
url: https://sdmx-mtss.simel.mtss.gub.uy/rest
