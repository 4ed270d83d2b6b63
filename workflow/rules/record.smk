if "collect" in PLAN.stages:

    rule scores:
        """Gather scores.csv and the rest of the study's record."""
        input:
            scores=output_of(*PLAN.record.scores),
            parameters=output_of(*PLAN.record.tuning),
            severity=output_of(*PLAN.record.severity),
            diagnoses=output_of(*PLAN.record.drift),
            study=study_for("collect"),
        output:
            scores=RESULTS / "scores.csv",
            rest=files_of("collect", besides="scores.csv"),
            stamp=stamp_of("collect"),
        log:
            LOGS / "collect/collect.log",
        localrule: True
        conda:
            "../../envs/driftstudy.yaml"
        shell:
            'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'

else:

    rule scores:
        """Take the study's record from its archive, in place of running any learner."""
        input:
            archive=ancient(users_files([f"{PLAN.record.archive}/scores.csv"])),
            study=study_for("restore"),
        output:
            scores=RESULTS / "scores.csv",
            rest=files_of("restore", besides="scores.csv"),
            stamp=stamp_of("restore"),
        log:
            LOGS / "restore/restore.log",
        localrule: True
        conda:
            "../../envs/driftstudy.yaml"
        shell:
            'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule archive:
    """Copy the record to results/archive. That is no declared output, so Snakemake never deletes it."""
    input:
        record=rules.scores.output,
    output:
        stamp=temp(stamp_of("archive")),
    log:
        LOGS / "archive/archive.log",
    localrule: True
    conda:
        "../../envs/driftstudy.yaml"
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'


rule bundle:
    """Write one zip file that reproduces the study. It pins the workflow's own environment, and so runs there."""
    input:
        record=rules.scores.output,
        study=study_for("bundle"),
    output:
        bundle=RESULTS / "bundle.zip",
        stamp=temp(stamp_of("bundle")),
    log:
        LOGS / "bundle/bundle.log",
    localrule: True
    conda:
        lambda wildcards: None
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.stamp:q} {log:q}'
