# The runs themselves go to runs/{method}_on_{stream}-*.zip, and a job computes only those that are not yet there.
# That file is no declared output, as Snakemake would delete it before each job. The output lists its runs.


for name, digests, resources in learner_rules("tune"):

    rule tune:
        """Choose a method's parameters by random search."""
        name:
            name
        input:
            learner=ancient(learner_files),
            stream=ancient(planned("stream")),
        output:
            parameters=WORK / "tune/{method}_on_{stream}-{digest}.npz",
        log:
            LOGS / "tune/{method}_on_{stream}-{digest}.log",
        wildcard_constraints:
            digest=digests,
        conda:
            method_environment
        threads: method_threads
        resources:
            **resources,
        shell:
            'python -P "$DRIFTSTUDY_JOB" {output.parameters:q} {log:q}'


for name, digests, resources in learner_rules("run"):

    rule run:
        """Run a method, or a sweep of it, on a stream under each labelling and in each replicate."""
        name:
            name
        input:
            learner=ancient(learner_files),
            stream=ancient(planned("stream")),
            regions=ancient(planned("regions")),
            parameters=ancient(planned("tune")),
            unswept=ancient(planned("unswept")),
        output:
            runs=WORK / "run/{method}_on_{stream}-{digest}.npz",
        log:
            LOGS / "run/{method}_on_{stream}-{digest}.log",
        wildcard_constraints:
            digest=digests,
        conda:
            method_environment
        threads: method_threads
        resources:
            **resources,
        shell:
            'python -P "$DRIFTSTUDY_JOB" {output.runs:q} {log:q}'


rule score:
    """Score every method's runs on a stream."""
    input:
        stream=planned("stream"),
        runs=planned("runs"),
    output:
        scores=WORK / "score/{stream}-{digest}.npz",
    log:
        LOGS / "score/{stream}-{digest}.log",
    conda:
        "../../envs/driftstudy.yaml"
    resources:
        cpus_per_task=1,
        mem_mb=growing(1000),
        runtime=growing(10),
    shell:
        'python -P "$DRIFTSTUDY_JOB" {output.scores:q} {log:q}'
