rule rank:
    """Rank the methods, compare with published figures and judge the claims."""
    input:
        stage_inputs("rank"),
    output:
        results(*ANALYSIS_FILES),
        job=stamp("rank"),
    log:
        log_of("rank", "rank"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("rank"),
    message:
        "rank"
    shell:
        COMMAND


rule tables:
    """Write each table as CSV, Markdown and LaTeX."""
    input:
        stage_inputs("tables"),
    output:
        directory(results("tables")),
        job=stamp("tables"),
    log:
        log_of("tables", "tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("tables"),
    message:
        "tables"
    shell:
        COMMAND


rule figures:
    """Draw each figure as PDF and PNG."""
    input:
        stage_inputs("figures"),
    output:
        directory(results("figures")),
        job=stamp("figures"),
    log:
        log_of("figures", "figures"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("figures"),
    message:
        "figures"
    shell:
        COMMAND


rule paper:
    """Typeset the results section."""
    input:
        stage_inputs("paper"),
    output:
        results("paper.pdf"),
        job=stamp("paper"),
    log:
        log_of("paper", "paper"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("paper"),
    message:
        "paper"
    shell:
        COMMAND


rule report:
    """Write the self-contained report."""
    input:
        stage_inputs("report"),
    output:
        results("report.html"),
        job=stamp("report"),
    log:
        log_of("report", "report"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=stage_text("report"),
    message:
        "report"
    shell:
        COMMAND
