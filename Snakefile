from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/streams.smk"
include: "workflow/rules/methods.smk"
include: "workflow/rules/record.smk"
include: "workflow/rules/reports.smk"


rule all:
    input:
        rules.paper.output,
        rules.report.output,
        rules.tables.output,
        rules.figures.output,
        rules.rank.output,
        rules.scores.output,


onstart:
    start_servers()


onsuccess:
    print(closing_message(PLAN))
