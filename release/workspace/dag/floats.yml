# Sample steps on made-up numbers, which release/check.sh builds on both architectures.
include: [dag/main.yml]
steps:
  data://garden/floats/latest/numbers: []
  data://garden/floats/latest/arithmetic: [data://garden/floats/latest/numbers]
  data://garden/floats/latest/statistics: [data://garden/floats/latest/numbers]
