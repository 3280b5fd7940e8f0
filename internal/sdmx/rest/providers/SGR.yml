name: SDMX Global Registry
region: World
website: https://registry.sdmx.org
url: https://registry.sdmx.org/ws/rest
