# Printed by 'etl buildkite'. Run that again after adding a job or a script.
# Each push of a job starts pipeline.yml, which loads the warehouse and writes the site.

anchors:
  # Exit 1 is failed work, such as a producer that is down, and -1 a lost agent. A retry would
  # not mend exit 2, a mistake in the workspace, or exit 3, a release that waits for a person.
  - &retry-settings
    timeout_in_minutes: 60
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
