# What check_conda.sh runs to see a method use its own environment, whose file the script writes.
name: own
streams: [{name: short, generator: sine, concepts: [1], rows_per_concept: 1500}]
methods:
  - {name: own, method: "learner.py:LastLabel", conda: environment.yaml}
  - majority
