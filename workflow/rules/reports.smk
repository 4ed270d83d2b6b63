rule rank:
    """Compare and rank the methods, set published figures beside ours, and judge the claims."""
    input:
        record=rules.scores.output,
        published=ancient(users_files(PLAN.stages["rank"].data)),
        study=study_for("rank"),
    output:
        ranks=RESULTS / "ranks.csv",
        rest=files_of("rank", besides="ranks.csv"),
        stamp=stamp_of("rank"),
    log:
        LOGS / "rank/rank.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule tables:
    """Write each table as CSV, Markdown and LaTeX."""
    input:
        scores=RESULTS / "scores.csv",
        ranks=rules.rank.output,
        study=study_for("tables"),
    output:
        tables=report(
            directory(RESULTS / "tables"), patterns=["{name}.csv"], category="Tables", labels={"table": "{name}"}
        ),
        stamp=stamp_of("tables"),
    log:
        LOGS / "tables/tables.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule figures:
    """Draw each figure as PDF and PNG."""
    input:
        curves=RESULTS / "curves.parquet",
        ranks=rules.rank.output,
        study=study_for("figures"),
    output:
        figures=report(
            directory(RESULTS / "figures"), patterns=["{name}.png"], category="Figures", labels={"figure": "{name}"}
        ),
        stamp=stamp_of("figures"),
    log:
        LOGS / "figures/figures.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule paper:
    """Typeset the paper."""
    input:
        tables=rules.tables.output,
        figures=rules.figures.output,
        study=study_for("paper"),
    output:
        paper=report(RESULTS / "paper.pdf", category="Paper"),
        sources=files_of("paper", besides="paper.pdf"),
        stamp=stamp_of("paper"),
    log:
        LOGS / "paper/paper.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule report:
    """Write the report, with its pictures and its plotting library inside it."""
    input:
        tables=rules.tables.output,
        figures=rules.figures.output,
        study=study_for("report"),
    output:
        html=RESULTS / "report.html",
        stamp=stamp_of("report"),
    log:
        LOGS / "report/report.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'
