cores: all
scheduler: greedy  # The default solver spends longer choosing jobs than many of them take.
rerun-incomplete: true
keep-going: true
nolock: true  # Snakemake's lock outlives a killed run. The workflow takes its own, which cannot.
