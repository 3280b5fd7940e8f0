# Printed by 'etl buildkite --build'. The agent needs etl on its PATH.
# It runs on each push, which includes the commits of update jobs.

steps:
  - label: Build datasets, load the warehouse and write the site
    command: "code=0; etl run --grapher --continue-on-failure || code=$$?; etl site public && exit $$code"
    artifact_paths: public/**/*
    timeout_in_minutes: 60
    # Shared with automatic_dataset_updates.yml, so no checkout is reset under a running job.
    concurrency: 1
    concurrency_group: etl/shared-checkout
    retry:
      automatic:
        - {exit_status: -1, limit: 2}
