rule tune:
    """Choose a method's parameters by random search."""
    input:
        inputs_of("tune"),
    output:
        job=work("tune"),
    log:
        log_of("tune"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000),
        runtime=runtime_of("tune"),
    params:
        job=text_of("tune"),
    message:
        "tune {wildcards.job}"
    shell:
        COMMAND


rule run:
    """Run a method on a stream, under every labelling and replicate."""
    input:
        inputs_of("run"),
    output:
        job=work("run"),
    log:
        log_of("run"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000),
        runtime=runtime_of("run"),
    params:
        job=text_of("run"),
    message:
        "run {wildcards.job}"
    shell:
        COMMAND


rule score:
    """Score every method's predictions on a stream."""
    input:
        inputs_of("score"),
    output:
        job=work("score"),
    log:
        log_of("score"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        job=text_of("score"),
    message:
        "score {wildcards.job}"
    shell:
        COMMAND
