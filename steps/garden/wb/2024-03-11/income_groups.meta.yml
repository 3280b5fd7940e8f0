dataset:
  title: World Bank income groups

tables:
  income_groups:
    primary_key: [country]
    variables:
      income_group:
        title: Income group
        unit: ""
