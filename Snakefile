from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/streams.smk"
include: "workflow/rules/methods.smk"
include: "workflow/rules/record.smk"
include: "workflow/rules/reports.smk"


rule all:
    default_target: True
    input:
        stamp("paper"),
        stamp("report"),
        results("scores.csv", "ranks.csv", "severity.csv", "provenance.json"),
        results("tables", "figures", "paper.pdf", "report.html"),
    message:
        "all"


onsuccess:
    print(closing_message())
