rule settings:
    """Store the resolved study."""
    output:
        job=work("settings"),
    log:
        log_of("settings"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=text_of("settings"),
    message:
        "settings {wildcards.job}"
    shell:
        COMMAND


rule scores:
    """Gather scores.csv and the rest of the record, or restore them from the archive."""
    input:
        stage_inputs(PLAN.record_stage),
    output:
        results(*RECORD_FILES),
        job=stamp(PLAN.record_stage),
    log:
        log_of(PLAN.record_stage, PLAN.record_stage),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text(PLAN.record_stage),
    message:
        "scores"
    shell:
        COMMAND


rule archive:
    """Copy the record to results/archive. That is no declared output, so Snakemake never deletes it."""
    input:
        stage_inputs("archive"),
    output:
        job=temp(stamp("archive")),
    log:
        log_of("archive", "archive"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("archive"),
    message:
        "archive"
    shell:
        COMMAND
