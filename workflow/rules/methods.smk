rule tune:
    """Choose a method's parameters by random search."""
    input:
        stream=lambda wildcards: kept_by(JOBS["tune"][wildcards.job].stream),
    output:
        job=work("tune"),
    log:
        log_of("tune"),
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1000),
        runtime=runtime_of("tune"),
    message:
        "tune {wildcards.job}"
    shell:
        'python -P "$DRIFTSTUDY_JOB" tune {output.job:q} {log:q}'


rule run:
    """Run a method on a stream, under each labelling and replicate that is not yet in runs/."""
    input:
        stream=lambda wildcards: kept_by(JOBS["run"][wildcards.job].stream),
        regions=lambda wildcards: kept_by(JOBS["run"][wildcards.job].regions),
        tune=lambda wildcards: kept_by(JOBS["run"][wildcards.job].tune),
        lender=lambda wildcards: kept_by(JOBS["run"][wildcards.job].lender),
    output:
        job=work("run"),
    log:
        log_of("run"),
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1000),
        runtime=runtime_of("run"),
    message:
        "run {wildcards.job}"
    shell:
        'python -P "$DRIFTSTUDY_JOB" run {output.job:q} {log:q}'


rule score:
    """Score every method's runs on a stream."""
    input:
        stream=lambda wildcards: made_by(JOBS["score"][wildcards.job].stream),
        runs=lambda wildcards: made_by(*JOBS["score"][wildcards.job].runs),
    output:
        job=work("score"),
    log:
        log_of("score"),
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1000),
        runtime=growing(10),
    message:
        "score {wildcards.job}"
    shell:
        'python -P "$DRIFTSTUDY_JOB" score {output.job:q} {log:q}'
