# Builds the workspace on each push, which includes the commits of update jobs.
# The agent needs etl on its PATH.

steps:
  - label: Build datasets
    command: etl run --continue-on-failure
    # Shared with automatic_dataset_updates.yml, so no checkout is reset under a running job.
    concurrency: 1
    concurrency_group: etl/shared-checkout
    retry:
      automatic:
        - {exit_status: -1, limit: 2}
