"""The tables of docs/choosing.md, from the archived studies. It runs no learner."""

from pathlib import Path

import pandas as pd

ARCHIVES = Path(__file__).parents[1] / "results" / "archive"
METRIC, FOREST = "prequential_accuracy", "renewal_forest"


def scores(study):
    return pd.read_csv(ARCHIVES / study / "scores.csv")


def show(title, table):
    print(f"\n{title}\n{table.round(2).to_string()}")


def against_best_other(rows, by):
    means = rows.pivot_table(METRIC, by, "method", sort=False)
    others = means.drop(columns=FOREST)
    table = pd.DataFrame({FOREST: means[FOREST], "best other": others.max(axis=1), "which": others.idxmax(axis=1)})
    return table.assign(lead=table[FOREST] - table["best other"])


def renewal():
    own, paper = scores("renewal"), scores("osnn")
    forest = own[own["method"] == FOREST]
    same_cells = paper.merge(forest[["stream", "labels", "replicate"]])  # The studies share their rows and labels.
    both = pd.concat([forest, same_cells])
    uniform = both[both["labelling"] == "uniform"]
    ranked = both[~both["method"].str.endswith("-nominal")]  # Those ran on Agrawal alone.
    abrupt = ranked[(ranked["drift"] == "abrupt") & (ranked["labelling"] == "uniform")]
    show("The ten abrupt streams", abrupt.pivot_table(METRIC, "method", "labels"))
    show("Uniform labels, by family", against_best_other(uniform, ["family", "drift"]))
    show("Nonuniform labels, by family", against_best_other(both[both["labelling"] == "nonuniform"], "family"))
    show("All 23 streams", ranked.pivot_table(METRIC, "method", "labelling"))
    ablated = own[(own["labels"] == "uniform:0.1") & (own["drift"] == "abrupt")]
    show("Ablation", ablated.pivot_table(METRIC, "method", "family", margins=True))


def tracker():
    rows = scores("tracker")
    for group, metric in (("development", "accuracy_with_first_batch"), ("fresh", "accuracy")):
        show(group, rows[rows["group"] == group].pivot_table(metric, "stream", "method", margins=True))
    warned = rows[(rows["method"] == "mixture_tracker") & rows["caveat"].notna()]
    print("\nIt warned on", ", ".join(warned["stream"].unique()))


def frontier():
    rows = scores("frontier")
    show("Means", rows.pivot_table(METRIC, "method", "labels", sort=False))
    for labels in ("uniform:0.1", "uniform:0.01", "uniform:0.1+delay:500"):
        show(labels, against_best_other(rows[rows["labels"] == labels], "stream"))


if __name__ == "__main__":
    renewal()
    tracker()
    frontier()
