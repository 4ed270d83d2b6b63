"""The tables of docs/choosing.md, from the archived studies. It runs no learner."""

from pathlib import Path

import pandas as pd

ARCHIVES = Path(__file__).parents[1] / "results" / "archive"
FOREST = "renewal_forest"
OWN = ["relay", FOREST, "mixture_tracker"]


def scores(study):
    return pd.read_csv(ARCHIVES / study / "scores.csv")


def show(title, table):
    print(f"\n{title}\n{table.round(2).to_string()}")


def means(rows, columns, metric="accuracy", index="stream"):
    return rows.pivot_table(metric, index, columns, sort=False)


def with_mean(table):
    """Each stream counts once, however many replicates it has."""
    return pd.concat([table, table.mean().to_frame("Mean").T])


def field(group="real"):
    """Each method's mean accuracy under each labelling."""
    rows = scores("frontier")
    return means(rows[rows["group"] == group], "labels", index="method")


def leads():
    """Relay against the outside peer with the best mean under each labelling, on the real streams."""
    rows, peers = scores("frontier").query("group == 'real'"), field().drop(OWN)
    found = {}
    for labels, peer in peers.dropna(axis="columns", how="all").idxmax().items():
        both = means(rows[rows["labels"] == labels], "method")
        lead = both["relay"] - both[peer]
        found[labels] = {"peer": peer, "mean": lead.mean(), "median": lead.median(), "wins": (lead > 0).sum()}
    return pd.DataFrame.from_dict(found, orient="index")


def frontier():
    for group in ("real", "clockwork", "generated"):
        show(f"The {group} streams", field(group))
    show("Relay's lead over the best peer", leads())
    for labels, rows in scores("frontier").groupby("labels", sort=False):
        show(labels, means(rows, "method"))


def relay():
    rows = scores("relay")
    for group, metric in (("ablation", "accuracy"), ("defects", "roc_auc"), ("clusters", "accuracy")):
        show(f"Relay: {group}", with_mean(means(rows[rows["group"] == group], "method", metric)))


def renewal():
    own, paper = scores("renewal"), scores("osnn")
    cell, metric = ["stream", "labels", "replicate"], "prequential_accuracy"
    both = pd.concat([own[own["method"] == FOREST], paper[paper["method"].isin(["osnn", "dp"])]])
    both = both[both.groupby(cell)["method"].transform("nunique") == 3]  # The studies share their rows and labels.
    abrupt = both[(both["drift"] == "abrupt") & (both["labelling"] == "uniform")]
    show("The renewal forest on the ten abrupt streams", means(abrupt, "labels", metric, "method"))
    show("On all 23 streams", means(both, "labelling", metric, "method"))
    ablated = own[(own["labels"] == "uniform:0.1") & (own["drift"] == "abrupt")]
    show("Its ablation", ablated.pivot_table(metric, "method", "family", margins=True))


def tracker():
    rows = scores("tracker")
    for group, metric in (("development", "accuracy_with_first_batch"), ("fresh", "accuracy")):
        show(f"The tracker: {group}", with_mean(means(rows[rows["group"] == group], "method", metric)))
    warned = rows[(rows["method"] == "mixture_tracker") & rows["caveat"].notna()]
    print("\nIt warned on", ", ".join(warned["stream"].unique()))


if __name__ == "__main__":
    frontier()
    relay()
    renewal()
    tracker()
