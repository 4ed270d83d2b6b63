# Add your cluster's account and partition: --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
cores: 1  # Per submission: grouped jobs take turns on one core. Raise it to run them side by side.
local-cores: 2
retries: 2  # Each retry doubles the job's memory and time.
latency-wait: 30
slurm-status-command: squeue  # sacct needs an accounting database, which not every cluster has.
default-resources:
  mem_mb: 1000
  runtime: 10

# Making a stream or scoring one takes seconds, less than a submission does, so eight share each.
groups:
  stream: streams
  score: scoring
group-components:
  streams: 8
  scoring: 8
