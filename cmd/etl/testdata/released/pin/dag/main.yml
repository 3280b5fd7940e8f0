steps:
  data://meadow/sample/latest/jobs: [snapshot://sample/latest/jobs.sdmx]
  data://meadow/sample/latest/other: [snapshot://sample/latest/other.sdmx]
