rule stream:
    """Generate or read every replicate of a stream."""
    output:
        job=work("stream"),
    log:
        log_of("stream"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        job=text_of("stream"),
    message:
        "stream {wildcards.job}"
    shell:
        COMMAND


rule severity:
    """Measure how far a generator's concepts differ."""
    output:
        job=work("severity"),
    log:
        log_of("severity"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=text_of("severity"),
    message:
        "severity {wildcards.job}"
    shell:
        COMMAND
