steps:
  data://grapher/demo/latest/health:
