dataset: {title: Made-up health sample}
definitions:
  common:
    unit: people
    origins: [{producer: Sample, title: Made-up register, date_accessed: 2020-03-01, license: {name: CC0}}]
tables:
  annual:
    primary_key: [country, year, sex]
    variables:
      deaths: {title: "Deaths of << sex >>s", display: {name: "<< sex >>"}, presentation: {topic_tags: [Health]}}
      risk: {title: Risk}
  daily:
    primary_key: [country, date]
    variables:
      cases: {title: Cases}
