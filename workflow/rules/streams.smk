# An input that is `ancient` has its content in the output's digest, so a newer date alone must rerun nothing.


rule stream:
    """Read a stream from its files, or generate every replicate of it."""
    input:
        data=ancient(data_files),
    output:
        stream=WORK / "stream/{stream}-{digest}.npz",
    log:
        LOGS / "stream/{stream}-{digest}.log",
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1500),
        runtime=growing(10),
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stream:q} {log:q}'


rule regions:
    """Cluster a stream's rows for nonuniform labelling, once for all methods."""
    input:
        stream=planned("stream"),
    output:
        regions=WORK / "regions/{stream}-{digest}.npz",
    log:
        LOGS / "regions/{stream}-{digest}.log",
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1500),
        runtime=growing(10),
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.regions:q} {log:q}'


rule severity:
    """Measure how far a generator's concepts differ."""
    output:
        severity=WORK / "severity/{generator}-{digest}.npz",
    log:
        LOGS / "severity/{generator}-{digest}.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.severity:q} {log:q}'


rule drift:
    """Find when, where and how severely a stream of real data drifted."""
    input:
        stream=planned("stream"),
    output:
        diagnosis=WORK / "drift/{stream}-{digest}.npz",
    log:
        LOGS / "drift/{stream}-{digest}.log",
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1500),
        runtime=growing(10),
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.diagnosis:q} {log:q}'
