FROM snapshot.jobs_labelled
