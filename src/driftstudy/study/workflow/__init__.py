"""What only Snakemake needs: the plan of jobs, what each result rests on, the run store, and the jobs themselves."""
