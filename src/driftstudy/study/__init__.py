"""Studies: the validated study file, the jobs that it implies, and the function behind each workflow rule."""
