name: National Institute of Statistics, Cambodia
region: KH
website: https://www.nis.gov.kh
url: https://nsiws-stable-camstat-live.officialstatistics.org/rest
