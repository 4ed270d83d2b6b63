"""The keys of a study file. config/README.md explains each."""
