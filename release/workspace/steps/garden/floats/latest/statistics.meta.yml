tables:
  powers: {primary_key: [country, date]}
  logarithms: {primary_key: [country, date]}
  spreads: {primary_key: [country]}
  correlations: {primary_key: [country]}
  quantiles: {primary_key: [country]}
  integer_means: {primary_key: [date]}
