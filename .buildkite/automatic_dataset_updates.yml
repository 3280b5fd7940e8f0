# Printed by 'etl buildkite'. Run that again after adding a job or a script.

anchors:
  # Exit 1 is failed work, such as a producer that is down, and -1 a lost agent.
  # Exit 2 is a mistake in the workspace, which a retry would not mend.
  - &retry-settings
    retry:
      automatic:
        - {exit_status: 1, limit: 2}
        - {exit_status: -1, limit: 2}
  # The build step in pipeline.yml is in this group too, so no checkout is reset under a running job.
  - &shared-checkout-lock
    concurrency: 1
    concurrency_group: etl/shared-checkout

steps:
  - label: Update covid-cases-deaths
    command: bash scripts/update-covid-cases-deaths.sh
    <<: [*retry-settings, *shared-checkout-lock]
  - label: Update ecb
    command: etl autoupdate ecb
    <<: [*retry-settings, *shared-checkout-lock]
  - label: Update eurostat
    command: etl autoupdate eurostat
    <<: [*retry-settings, *shared-checkout-lock]
