# Each step lists what it depends on. A step may read only those.
include:
  - dag/reference.yml
  - dag/covid.yml
  - dag/sdmx.yml

steps:
