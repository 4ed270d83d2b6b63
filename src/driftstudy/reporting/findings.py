"""What a study found, on one screen: the answer, how sure it is, and where it fails. Every word is computed."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from driftstudy.drift.findings import INPUTS, RULE, SHARES
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.paired import PERIODS, OneStream, fewest_streams
from driftstudy.reporting.answers import Answer, by_setting, headline
from driftstudy.reporting.caveats import empty_cells, positive_classes
from driftstudy.reporting.claims import overall_verdict
from driftstudy.reporting.comparisons import comparisons, contenders, place, settings
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import table_id
from driftstudy.reporting.wording import directed, listing, number, rule_notes, support

Kind = Literal["answer", "certainty", "weakness", "scope", "drift", "claims"]

BAD_LOSS_IN_POINTS = 5.0
BAD_LOSS_AS_SHARE = 0.2  # Of the winning score, for a metric that is no percentage.
LONG_RUN = 0.25  # Of a stream's periods.
_MOST_LOSSES = 3


@dataclass(frozen=True)
class Finding:
    """A paragraph. `evidence` holds the ids of the tables or sections that bear it out."""

    kind: Kind
    text: str
    evidence: tuple[str, ...] = ()


def summarise(results: Results) -> list[Finding]:
    """The first is the answer, in one sentence or two."""
    everywhere = [Answer(results, comparison) for comparison in settings(results)]
    answers = [answer for answer in everywhere if answer.comparison.leads] or everywhere
    summary, leads = (table_id("summary"),), (table_id("leads"),)
    if not answers:
        found = [Finding("answer", f"No method has a score in {results.leading_metric.title}.")]
    else:
        found = [Finding("answer", text, summary) for text in (headline(answers), *by_setting(answers))]
        found.append(Finding("certainty", " ".join(_certainty(answers[0], alone=len(answers) == 1)), leads))
        weaknesses = [*_bad_losses(results), *_lost_periods(answers[0]), *_floors_by_stream(answers)]
        found.append(Finding("weakness", " ".join(weaknesses), (table_id(results.leading_metric.name),)))
    found.append(Finding("scope", " ".join(_scope(results))))
    found.append(Finding("drift", " ".join(_drift(results)), ("drift",)))
    found.append(Finding("claims", " ".join(_claims(results)), ("verdicts",)))
    return [finding for finding in found if finding.text]


def _certainty(answer: Answer, alone: bool) -> list[str]:
    """The study's first setting in full. The table of leads has the others."""
    results, found = answer.results, answer.comparison
    metric, title = results.leading_metric, results.method_title
    over = f" over {count_of(found.streams, 'stream')}" if found.streams > 1 else ""
    where = "" if alone else f" in the first setting ({place(results, found)})"
    score = number(found.means[found.leader], metric)
    sentences = [f"The best {directed(metric)}{over}{where} is {score}, by {title(found.leader)}."]
    gains = {name: lead.as_gain(found.lower_is_better) for name, lead in found.leads.items() if lead.pairs}
    amounts = {name: f"{title(name)} by {number(gain.mean, metric, finer=True)}" for name, gain in gains.items()}
    if gains:
        nearest, *rest = gains
        verb = "beats" if gains[nearest].outcome == 1 else "leads"
        sentences.append(f"It {verb} {amounts[nearest]} ({support(gains[nearest], metric, found.alpha)}).")
        close = [amounts[name] for name in rest if gains[name].outcome != 1]
        beaten = [amounts[name] for name in rest if gains[name].outcome == 1]
        if close:
            sentences.append(f"It leads {listing(close, most=len(close))}, but not for certain.")
        if beaten:
            sentences.append(f"It {'also ' if verb == 'beats' else ''}beats {listing(beaten, most=len(beaten))}.")
    has_floor = any(method in results.floors for method in found.means)
    if answer.constants and (not has_floor or answer.unbeaten_floor == answer.constant_name):
        sentences.append(f"The score of {answer.constant_name} is {number(answer.constant_score, metric)}.")
    if any(lead.test == PERIODS and not lead.outcome for lead in gains.values()):
        sentences.append(
            "This is the wide test on one stream; the sharp one takes three replicates and a plain metric."
        )
    return sentences + _who_ran(answer)


def _who_ran(answer: Answer) -> list[str]:
    results, found = answer.results, answer.comparison
    chosen = next(candidate for candidate in results.study.ranking.sets if candidate.name == found.set)
    sentences = []
    absent = [results.method_title(method) for method in contenders(results, chosen) if method not in found.means]
    if absent:
        sentences.append(f"There is no such score for {listing(absent)}.")
    if found.missing:
        partial = (f"{results.method_title(name)} ({found.streams - n})" for name, n in found.missing.items())
        sentences.append(f"Compared on fewer streams: {listing(partial)}.")
    return sentences


def _bad_losses(results: Results) -> list[str]:
    """The streams on which the commonest leader is far behind, in the settings that it leads."""
    metric, title = results.leading_metric, results.method_title
    wide = [found for found in comparisons(results) if found.leads and found.streams > 1 and not found.each_stream]
    if not wide:
        return []
    leader = Counter(found.leader for found in wide).most_common(1)[0][0]
    losses: dict[str, tuple[float, str]] = {}
    for answer in (Answer(results, found) for found in wide if found.leader == leader):
        for stream, scores in answer.runs.pivot_table(metric.name, "stream", "method").dropna(subset=leader).iterrows():
            rival = scores.idxmax() if metric.higher_is_better else scores.idxmin()
            loss = answer.gain(scores[rival], scores[leader])
            least = BAD_LOSS_IN_POINTS if metric.unit == "%" else BAD_LOSS_AS_SHARE * abs(scores[rival])
            if loss > 0 and loss >= least and loss > losses.get(stream, (0.0, ""))[0]:
                under = f" under {results.labels_title(str(answer.comparison.labels))}" if len(wide) > 1 else ""
                against = f"{number(scores[leader], metric)} against {number(scores[rival], metric)} for {title(rival)}"
                losses[stream] = loss, f"{results.stream_title(stream)}{under} ({against})"
    if not losses:
        return []
    worst = [text for _, text in sorted(losses.values(), reverse=True)]
    most = ", most of all" if len(worst) > _MOST_LOSSES else ""
    return [
        f"Where {title(leader)} leads overall, it still loses badly on {count_of(len(worst), 'stream')}{most}: "
        f"{'; '.join(worst[:_MOST_LOSSES])}."
    ]


def _lost_periods(answer: Answer) -> list[str]:
    """On one stream, the longest run of periods in which one rival stayed ahead."""
    results, found = answer.results, answer.comparison
    periods = found.evidence.periods if isinstance(found.evidence, OneStream) else None
    if periods is None or found.leader not in periods.cells:
        return []
    longest: list[int] = []
    for method in (name for name in found.leads if name in periods.cells):
        behind = [answer.gain(difference, 0.0) < 0 for difference in periods.differences(found.leader, method)]
        for lost, run in groupby(zip(behind, periods.names, strict=True), key=lambda item: item[0]):
            numbers = [int(period) for _, period in run]
            if lost and len(numbers) > len(longest):
                longest, rival = numbers, method
    if len(longest) < max(2, math.ceil(LONG_RUN * len(periods))):
        return []
    facts, start = results.streams[str(found.stream)], ""
    if facts.period_starts:
        row = facts.period_starts[longest[0] - 1]
        start = f", from {facts.positions(row).astype('datetime64[D]')}" if facts.dated else f", from row {row:,}"
    ahead = f"{results.method_title(rival)} was ahead of {results.method_title(found.leader)}"
    when = f"periods {longest[0]} to {longest[-1]} of {periods.names.max()}{start}"
    return [f"The lead was not steady: on {facts.title}, {ahead} in {when}."]


def _floors_by_stream(answers: list[Answer]) -> list[str]:
    """The streams on which no method's score passes a floor's, which a mean over streams would hide."""
    results = answers[0].results
    metric, met, unbeaten = results.leading_metric, Counter[str](), Counter[str]()
    for answer in (answer for answer in answers if answer.comparison.streams > 1):
        for stream, scores in answer.runs.pivot_table(metric.name, "stream", "method").iterrows():
            floors = list(scores[scores.index.isin(results.floors)].dropna())
            floors += [answer.constants[stream][1]] if stream in answer.constants else []
            others = scores[~scores.index.isin(results.floors)].dropna()
            met[stream] += 1
            if len(others) and any(all(answer.gain(score, floor) <= 0 for score in others) for floor in floors):
                unbeaten[stream] += 1
    places = [
        results.stream_title(stream) + (f" (in {count} of {met[stream]} settings)" if met[stream] > 1 else "")
        for stream, count in unbeaten.most_common()
    ]
    return [f"A floor scores as well as any method on {listing(places, most=_MOST_LOSSES + 1)}."] if places else []


def _scope(results: Results) -> list[str]:
    """What was measured, on which rows, and what was left out."""
    metric, runs, sentences = results.leading_metric, results.select(ranked_only=True), []
    rare = [facts for facts in results.streams.values() if facts.imbalanced]
    if rare and not results.study.ranking.metrics and metric.name in ("average_precision", "balanced_accuracy"):
        shares = listing((f"{min(facts.shares.values()):.1%} of {facts.title}" for facts in rare), most=_MOST_LOSSES)
        sentences.append(f"Accuracy would overlook the rare class, which is {shares}.")
    if metric.of_positive and len(results.streams) == 1:
        sentences += positive_classes(results, list(results.streams))
    if any(method.decide != "own" for method in results.ran.methods):
        sentences += rule_notes(results, runs["method"], metric)
    young = [facts for facts in results.streams.values() if facts.too_young]
    if young:
        rows = listing(f"{count_of(facts.too_young, 'row')} of {facts.title}" for facts in young)
        sentences.append(f"Not scored, as too young for the slowest class's labels to have come: the last {rows}.")
    found = comparisons(results)
    if not found:
        sentences += empty_cells(results, runs, metric)
    untested = defaultdict(list)
    for one in (one for one in settings(results) if one.leads and one.stream and not one.tested):
        untested[one.remarks[-1]].append(results.stream_title(str(one.stream)))
    sentences += [f"{listing(names)}: {reason}" for reason, names in untested.items()]
    if any(one.each_stream for one in found):
        fewest = fewest_streams(results.study.ranking.alpha)
        sentences.append(f"A setting needs {fewest} streams to speak of others. With fewer, each is judged on its own.")
    omitted = [
        *map(results.method_title, results.provenance.get("omitted_methods", {})),
        *(facts.title for facts in results.omitted_streams.values()),
    ]
    if omitted:
        sentences.append(f"Left out, as they were not available: {listing(omitted)}.")
    return list(dict.fromkeys(sentences))


def _drift(results: Results) -> list[str]:
    """What changed in the real streams. One stream's changes are told in full."""
    judged = {name: diagnosis for name, diagnosis in results.diagnoses.items() if diagnosis.judged}
    if len(results.streams) == 1 or not judged:
        return [f"Drift in {results.stream_title(name)}: {' '.join(d.sentences())}" for name, d in judged.items()]
    counts = {
        kind: sum(any(change.kind == kind for change in diagnosis.changes) for diagnosis in judged.values())
        for kind in (INPUTS, SHARES, RULE)
    }
    changed = listing(f"the {kind} changed on {count}" for kind, count in counts.items() if count)
    return [f"Of {count_of(len(judged), 'real stream')}, {changed or 'none was found to change'}."]


def _claims(results: Results) -> list[str]:
    """A claim with several readings counts once."""
    if not results.study.claims:
        return []
    verdicts = results.read("verdicts").groupby("claim", sort=False)["verdict"]
    counts = Counter(overall_verdict(own) for _, own in verdicts)
    return [f"Verdicts on the study's claims: {listing(f'{verdict} ({n})' for verdict, n in counts.most_common())}."]
