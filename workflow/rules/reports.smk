rule rank:
    """Rank the methods, compare with published figures and judge the claims."""
    input:
        stage_inputs("rank"),
    output:
        stamp("rank"),
        results(*ANALYSIS_FILES),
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
        stamp("tables"),
        directory(results("tables")),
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
        stamp("figures"),
        directory(results("figures")),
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
        stamp("paper"),
        results("paper.pdf"),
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
        stamp("report"),
        results("report.html"),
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
