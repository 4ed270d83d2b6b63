"""What a study found, in sentences that are all computed from its scores."""

import math

from driftstudy.drift.findings import INPUTS, RULE, SHARES
from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.reporting.caveats import empty_cells, imbalance, positive_classes
from driftstudy.reporting.evidence import UNCONFIRMED, confirmed, in_words
from driftstudy.reporting.results import Results
from driftstudy.reporting.standings import Standing, against_floors, standings, stream_floors
from driftstudy.reporting.wording import capitalised, directed, listing, number


def findings(results: Results) -> list[str]:
    """Paragraphs: the measure, then one for each labelling, then floors, drifts and claims."""
    metric = results.ranked_metrics[0]
    found, failures = standings(results, metric)
    measure = [f"Methods are compared by {directed(metric)}.", *imbalance(results)]
    measure += positive_classes(results, list(results.streams)) if metric.of_positive else []
    measure += empty_cells(results, results.select(ranked_only=True), metric)
    paragraphs = [measure, *(_under_labelling(results, standing, metric) for standing in found), failures]
    paragraphs += [stream_floors(results, metric), _found_drift(results) + _drifts(results), _claims(results)]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _under_labelling(results: Results, standing: Standing, metric: Metric) -> list[str]:
    ranking, title = standing.ranking, results.method_title
    leader, mean = title(standing.leader), number(ranking.means[standing.leader], metric)
    blocks = count_of(ranking.blocks, ranking.unit)
    if standing.runner_up is None:
        result = f"{leader} scores {mean}, and no other method has a score."
    elif not standing.tested:
        result = f"{leader} has the best mean, {mean}."
    elif len(standing.first) == 1:
        result = f"{leader} alone ranks first over {blocks}, with {mean}."
    else:
        result = (
            f"{listing(map(title, standing.first))} share rank 1 over {blocks}; {leader} has the best mean, {mean}."
        )
    sentences = [f"{capitalised(results.labels_title(standing.labels))}: {result}"]
    if standing.runner_up is not None:
        rival, cost = title(standing.runner_up), standing.microseconds
        if standing.lead and standing.lead.pairs > 1:
            # A score such as average precision is not the mean of its periods' scores, so the two can differ in sign.
            within = " within a period, on average," if ranking.unit == "period" else ""
            sentences.append(f"Against {rival} the difference{within} is {in_words(results, standing.lead, metric)}.")
            if standing.tested and len(standing.first) == 1 and confirmed(results, standing.lead, metric) != 1:
                sentences.append(UNCONFIRMED)
        else:
            sentences.append(f"{rival} is next, with {number(ranking.means[standing.runner_up], metric)}.")
        sentences += ranking.remarks
        if not math.isnan(cost[standing.leader] + cost[standing.runner_up]):
            sentences.append(
                f"A row takes {leader} {cost[standing.leader]:,.1f} µs, and {rival} {cost[standing.runner_up]:,.1f}."
            )
    floor = against_floors(results, standing.labels, metric)
    return sentences + ([floor[1]] if floor else [])


def _found_drift(results: Results) -> list[str]:
    """One stream's changes are told in full."""
    judged = {name: diagnosis for name, diagnosis in results.diagnoses.items() if diagnosis.judged}
    if len(judged) == 1:
        return [f"Drift in {results.stream_title(name)}: {' '.join(d.sentences())}" for name, d in judged.items()]
    kinds = {
        kind: [name for name, d in judged.items() if any(c.kind == kind for c in d.changes)]
        for kind in (INPUTS, SHARES, RULE)
    }
    found = [
        f"The {kind} changed on {listing(map(results.stream_title, names))}." for kind, names in kinds.items() if names
    ]
    return found or ["No change was found in the real streams."] * bool(judged)


def _drifts(results: Results) -> list[str]:
    known = {name: facts for name, facts in results.streams.items() if facts.drifts}
    if not known:
        return []
    total = count_of(sum(len(facts.drifts) for facts in known.values()), "known drift")
    sentences = [f"The streams have {total}, on {listing(facts.title for facts in known.values())}."]
    runs, loss = results.select(ranked_only=True), results.metric("drift_loss")
    losses = runs[~runs["method"].isin(results.floors)].groupby("stream")[loss.name].mean().dropna()
    if len(losses):
        worst = f"{number(losses.max(), loss)} points of accuracy on {results.stream_title(losses.idxmax())}"
        sentences.append(
            f"On average over methods and labellings, a drift costs {worst}{', the most' * (len(losses) > 1)}."
        )
    return sentences


def _claims(results: Results) -> list[str]:
    if not results.study.claims:
        return []
    counts = results.read("verdicts")["verdict"].value_counts().items()
    return [f"Verdicts on the study's claims: {listing(f'{verdict} ({count})' for verdict, count in counts)}."]
