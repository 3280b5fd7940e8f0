name: Statistics Lithuania
agency: LSD
region: LT
website: https://osp.stat.gov.lt
url: https://osp-rs.stat.gov.lt/rest_xml
accept: generic
paths:
  data: /data/{id}/{key}
