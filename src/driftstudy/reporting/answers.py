"""Which method to use: one comparison in plain words, and the sentences that sum up several."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.comparison import Comparison
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import capitalised, listing

CHEAPER_BY = 3  # Times. A smaller ratio could be the machine's doing.
LEAST_SAVING = 1.0  # CPU seconds a run. Fractions of a second may be a process's first-use costs.
_TOO_CLOSE = "are too close to call"
_MOST_NAMED, _MOST_ANSWERS, _MOST_PLACES = 3, 4, 4


@dataclass(frozen=True)
class Answer:
    """What one of a study's comparisons means for someone who must choose."""

    results: Results
    comparison: Comparison

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The scores behind it."""
        found = self.comparison
        chosen = next(candidate for candidate in self.results.study.ranking.sets if candidate.name == found.set)
        streams = {} if found.stream is None else {"stream": [found.stream]}
        rows = self.results.select(chosen.narrowed(list(found.means), labels=[found.labels], **streams))
        return rows.dropna(subset=found.metric)

    @cached_property
    def constants(self) -> dict[str, tuple[str, float]]:
        """For each of the leader's streams, the best class to answer every time, and its score. Empty if unknown."""
        found, best = self.comparison, {}
        for stream in self.runs.loc[self.runs["method"] == found.leader, "stream"].unique():
            by_class = self.results.streams[stream].constant_scores.get(str(found.labels), {})
            scores = [(name, own[found.metric]) for name, own in by_class.items() if found.metric in own]
            if not scores:
                return {}
            best[stream] = max(scores, key=lambda item: self.gain(item[1], 0.0))
        return best

    @property
    def constant_score(self) -> float:
        scores = [score for _, score in self.constants.values()]
        return sum(scores) / len(scores) if scores else math.nan

    @property
    def constant_name(self) -> str:
        names = {name for name, _ in self.constants.values()}
        return f"always answering '{names.pop()}'" if len(names) == 1 else "always answering one class"

    @cached_property
    def unbeaten_floor(self) -> str | None:
        """In words, a floor that no method is shown to beat. Every study has a constant answer as one."""
        found, floors = self.comparison, self.results.floors
        if set(found.means) <= set(floors):
            return None
        if found.leader in floors:
            return f"the floor {self.results.method_title(found.leader)}"
        if self.gain(found.means[found.leader], self.constant_score) <= 0:
            return self.constant_name
        others = [method for method in found.means if method not in floors]
        for floor in (method for method in found.tied if method in floors and found.leads[method].test):
            if all(found.outcome(method, floor) != 1 for method in others):
                return f"the floor {self.results.method_title(floor)}"
        return None

    @property
    def beats_floors(self) -> str | None:
        """Whether the leader does, in a word or two. None where there is none to beat."""
        if self.unbeaten_floor:
            return "no"
        leads = [lead for method, lead in self.comparison.leads.items() if method in self.results.floors]
        if not leads:
            return None
        if all(lead.outcome == 1 for lead in leads):
            return "yes"
        return "no" if all(lead.test for lead in leads) else "not tested"

    @property
    def winner(self) -> str | None:
        """The leader, if it is shown to beat all the others."""
        found = self.comparison
        return found.leader if found.leads and not found.tied and not self.unbeaten_floor else None

    @property
    def words(self) -> str:
        """The answer as a clause."""
        found, title = self.comparison, self.results.method_title
        leader = title(found.leader)
        if self.unbeaten_floor:
            return f"no method is shown to beat {self.unbeaten_floor}"
        if not found.leads:
            return f"only {leader} has a score"
        if self.winner:
            return f"use {leader}"
        if not found.tested:
            return f"the best score is that of {leader}, but it could not be tested"
        close = [method for method in found.tied if found.leads[method].test and not found.leads[method].outcome]
        if not close:
            return f"the best is {leader}, but {listing(map(title, found.tied))} ran on too few streams to say"
        names = listing(map(title, [found.leader, *close]), most=_MOST_NAMED + 1)
        return f"{names} {_TOO_CLOSE}{self._cheapest([found.leader, *close])}"

    @property
    def sentence(self) -> str:
        """A method's name keeps its case."""
        return f"{self.words if _TOO_CLOSE in self.words else capitalised(self.words)}."

    def gain(self, score: float, other: float) -> float:
        """By how much `score` is better. Rounding is no gain."""
        if math.isclose(score, other, rel_tol=1e-5):
            return 0.0
        return other - score if self.comparison.lower_is_better else score - other

    def _cheapest(self, close: list[str]) -> str:
        """The cheapest of them against the leader, or against the next cheapest if it is the leader."""
        seconds = self.runs.pivot_table("seconds", "stream", "method").reindex(columns=close).dropna().mean()
        cheapest, next_cheapest, *_ = seconds.sort_values().index
        dearer = next_cheapest if cheapest == close[0] else close[0]
        if not seconds[dearer] - seconds[cheapest] >= LEAST_SAVING or seconds[cheapest] <= 0:
            return ""
        times = seconds[dearer] / seconds[cheapest]
        if times < CHEAPER_BY:
            return ""
        title = self.results.method_title
        than = "" if len(close) == 2 else f" than {title(dearer)}"
        return f"; {title(cheapest)} is about {float(f'{times:.1g}'):,.0f} times cheaper{than}"


def headline(answers: list[Answer]) -> str:
    """The sentence that a study opens with. It speaks of the first ranking set, unless all have the same answer."""
    results, first = answers[0].results, answers[0]
    if len({answer.words for answer in answers}) == 1:
        return first.sentence if len(answers) == 1 else f"{first.sentence} That is so in all {len(answers)} settings."
    own = [answer for answer in answers if answer.comparison.set == first.comparison.set]
    of_set = f" of the set '{first.comparison.set}'" if len(own) < len(answers) else ""
    settings, title = f"{count_of(len(own), 'setting')}{of_set}", results.method_title
    winners = Counter(answer.winner for answer in own if answer.winner).most_common(_MOST_NAMED)
    best_groups = [[answer.comparison.leader, *answer.comparison.tied] for answer in own]
    never_beaten = [method for method in best_groups[0] if all(method in group for group in best_groups)]
    if winners:
        best, wins = winners[0]
        if wins == len(own):
            return f"Use {title(best)}: it beats every other method in the {settings}."
        beats = f"beats every other method in {wins} of the {settings}"
        if all(group[0] == best for group in best_groups):
            return f"Use {title(best)}: it {beats}, and has the best score in the rest."
        if best in never_beaten and 2 * wins >= len(own):
            return f"Use {title(best)}: it {beats}, and is not shown to trail the leader in any."
        others = "".join(f", and {title(name)} in {won}" for name, won in winners[1:])
        return f"It depends on the setting: {title(best)} {beats}{others}."
    if all(answer.unbeaten_floor for answer in own):
        return f"No method is shown to beat the floors in the {settings}."
    if len(never_beaten) > 1 and all(answer.comparison.tested for answer in own):
        return f"{listing(map(title, never_beaten), most=_MOST_NAMED + 1)} {_TOO_CLOSE} in the {settings}."
    leader, led = Counter(group[0] for group in best_groups).most_common(1)[0]
    return f"No method is shown to be the best, though {title(leader)} leads in {led} of the {settings}."


def by_setting(answers: list[Answer]) -> list[str]:
    """A paragraph for each ranking set, in which settings with the same answer share a sentence."""
    if len({answer.words for answer in answers}) == 1:
        return []
    sets, paragraphs = defaultdict(list), []
    for answer in answers:
        sets[answer.comparison.set].append(answer)
    for name, own in sets.items():
        brief = len({answer.words for answer in own}) > _MOST_ANSWERS
        groups = defaultdict(list)
        for answer in own:
            is_clear = answer.winner or answer.unbeaten_floor
            groups[answer.words if is_clear or not brief else "no method is shown to be the best"].append(answer)
        sentences = [f"{_where(group, own)}: {words}." for words, group in groups.items()]
        if len(sets) > 1:
            sentences.insert(0, f"Set '{name}'.")
        paragraphs.append(" ".join(sentences))
    return paragraphs


def _where(group: list[Answer], everywhere: list[Answer]) -> str:
    if len(group) == len(everywhere):
        return "In every setting"
    results, streams = group[0].results, defaultdict(list)
    for answer in group:
        streams[str(answer.comparison.labels)].append(results.stream_title(str(answer.comparison.stream)))
    totals = Counter(str(answer.comparison.labels) for answer in everywhere)
    if all(len(own) == totals[labels] for labels, own in streams.items()):
        opening, places = "Under", [results.labels_title(labels) for labels in streams]
    elif len(streams) == len(totals) and len({tuple(own) for own in streams.values()}) == 1:
        opening, places = "On", [listing(own) for own in streams.values()][:1]
    else:
        opening, places = "On", [f"{listing(own)} under {results.labels_title(name)}" for name, own in streams.items()]
    if len(places) > _MOST_PLACES or (len(places) > 1 and len(group) > _MOST_PLACES):
        return f"In {len(group)} of {len(everywhere)} settings"
    return f"{opening} {'; '.join(places)}"
