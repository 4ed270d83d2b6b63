"""The Hoeffding tree, its ensembles and DDM in plain Python. Trees split at thresholds only."""

from collections import deque

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import entropy, norm


class Tree:
    def __init__(self, n_classes, weights=None):
        self.weights = np.zeros(n_classes) if weights is None else weights
        self.tried, self.rows, self.split = self.weights.sum(), [[] for _ in range(n_classes)], None
        self.moments = {}

    def leaf(self, x):
        return self if self.split is None else self.children[int(x[self.split[0]] > self.split[1])].leaf(x)

    def votes(self, x):
        leaf = self.leaf(x)
        if not leaf.moments:
            return leaf.weights / (leaf.weights.sum() or 1)
        logs = np.full(len(leaf.weights), -np.inf)
        for label, (mean, deviation, _, _) in leaf.moments.items():
            varies = deviation > 0
            if (x == mean)[~varies].all():
                z, scale = (x - mean)[varies] / deviation[varies], deviation[varies] * np.sqrt(2 * np.pi)
                logs[label] = np.log(leaf.weights[label]) - np.sum(z**2 / 2 + np.log(scale))
        votes = np.exp(logs - logs.max()) if logs.max() > -np.inf else np.zeros(len(logs))
        return votes / (votes.sum() or 1)

    def classify(self, x):
        return self.votes(x).argmax()

    def train(self, x, label, copies=1):
        leaf = self.leaf(x)
        leaf.weights[label] += copies
        leaf.rows[label] += [x] * copies
        rows = np.array(leaf.rows[label])
        offsets = rows - rows[0]
        leaf.moments[label] = rows[0] + offsets.mean(0), offsets.std(0, ddof=len(rows) > 1), rows.min(0), rows.max(0)
        if round(leaf.weights.sum() - leaf.tried, 6) >= 200:
            leaf.tried = leaf.weights.sum()
            if np.count_nonzero(leaf.weights) > 1:
                leaf.try_split(len(x))

    def try_split(self, n_features):
        *_, second, best = sorted((self.best_cut(k) for k in range(n_features)), key=lambda cut: cut[0])
        bound = np.log2(len(self.weights)) * np.sqrt(np.log(1e7) / (2 * self.weights.sum()))
        if best[0] > -np.inf and (best[0] - second[0] > bound or bound < 0.05):
            self.split, self.children = best[1], [Tree(len(side), side) for side in best[2]]

    def best_cut(self, k):
        low, high = min(m[2][k] for m in self.moments.values()), max(m[3][k] for m in self.moments.values())
        cuts = [(-np.inf, None, None)]
        for threshold in np.linspace(low, high, 12)[1:-1]:
            sides = np.zeros((2, len(self.weights)))
            for label, moments in self.moments.items():
                mean, deviation, least, most = (moment[k] for moment in moments)
                left = 0 if threshold < least else 1 if threshold >= most else norm.cdf(threshold, mean, deviation)
                sides[:, label] = len(self.rows[label]) * np.array([left, 1 - left])
            shares = sides.sum(axis=1) / sides.sum()
            if shares.min() > 0.01:
                cuts.append(
                    (entropy(self.weights, base=2) - shares @ entropy(sides, base=2, axis=1), (k, threshold), sides)
                )
        return max(cuts, key=lambda cut: cut[0])


class DDM:
    def __init__(self):
        self.n, self.errors, self.best = 0, 0, (np.inf, np.inf)

    def observe(self, error):
        self.n, self.errors = self.n + 1, self.errors + error
        p = self.errors / self.n
        s = np.sqrt(p * (1 - p) / self.n)
        if self.n < 29:
            return "stable"
        if p + s <= sum(self.best):
            self.best = p, s
        if self.n >= 30 and p + s > self.best[0] + 3 * self.best[1]:
            self.__init__()
            return "change"
        return "warning" if p + s > self.best[0] + 2 * self.best[1] else "stable"


class OAUE:
    def __init__(self, n_classes, trees, window):
        self.C, self.size, self.d, self.seen = n_classes, trees, window, 0
        self.labels, self.members, self.candidate = deque(maxlen=window), [], Tree(n_classes)

    def classify(self, x):
        return np.argmax(sum(member["weight"] * member["tree"].votes(x) for member in self.members))

    def train(self, x, label):
        self.labels.append(label)
        self.seen += 1
        shares = np.bincount(self.labels) / self.d
        reference = np.sum(shares * (1 - shares) ** 2)
        for member in self.members:
            member["errors"].append((1 - member["tree"].votes(x)[label]) ** 2)
            member["weight"] = 1 / (reference + np.mean(member["errors"]))
        if self.seen % self.d:
            self.candidate.train(x, label)
        else:
            joining = {"tree": self.candidate, "weight": 1 / reference, "errors": deque(maxlen=self.d)}
            if len(self.members) < self.size:
                self.members.append(joining)
            elif (lightest := min(self.members, key=lambda member: member["weight"]))["weight"] < joining["weight"]:
                lightest.update(joining)
            self.candidate = Tree(self.C)
        for member in self.members:
            member["tree"].train(x, label)


class RCD:
    def __init__(self, n_classes, trees, test_period, buffer):
        self.C, self.period, self.b, self.detector, self.level = n_classes, test_period, buffer, DDM(), "stable"
        self.active, self.buffer, self.recent = Tree(n_classes), deque(maxlen=buffer), deque(maxlen=buffer)
        self.stored, self.predictions, self.recalls = deque([(self.active, self.buffer)], maxlen=trees), 0, 0

    def classify(self, x):
        self.recent.append(x)
        self.predictions += 1
        if self.predictions % (self.period + 1) == 0 and (match := self.search(self.recent)):
            self.active = match[0]
        return self.active.classify(x)

    def train(self, x, label):
        level = self.detector.observe(self.active.classify(x) != label)
        if level == "stable":
            self.buffer.append(x)
        elif level == "warning":
            if self.level == "stable":
                self.spare = Tree(self.C), deque(maxlen=self.b)
            self.spare[0].train(x, label)
            self.spare[1].append(x)
        elif self.level == "warning":
            if not (match := self.search(self.spare[1])):
                self.stored.append(match := self.spare)
            self.active, self.buffer = match
        self.level = level
        self.active.train(x, label)

    def search(self, sample):
        for tree, buffer in self.stored:
            n1, n2, n = len(sample), len(buffer), len(sample) + len(buffer)
            if tree is not self.active and n > 2:
                distances = cdist([*sample, *buffer], [*sample, *buffer]) + np.diag(np.full(n, np.inf))
                T = np.mean((distances.argmin(axis=1) < n1) == (np.arange(n) < n1))
                A, B = ((size - 1) * (size - 2) / ((n - 1) * (n - 2)) for size in (n1, n2))
                V = (n1 - 1) * (n2 - 1) / (n - 1) ** 2 + 4 * A * B
                with np.errstate(divide="ignore", invalid="ignore"):
                    if norm.sf(np.sqrt(n) * (T - A - B) / np.sqrt(V)) < 0.01:
                        self.recalls += 1
                        return tree, buffer
        return None


class DDD:
    """`draw(rate)` gives the Poisson counts. An ensemble is a list of trees."""

    def __init__(self, n_classes, trees, draw):
        self.new, self.draw, self.detector = lambda: [Tree(n_classes) for _ in range(trees)], draw, DDM()
        self.NL, self.NH, self.standby, self.recovering, self.events = self.new(), self.new(), None, False, set()

    @staticmethod
    def vote(ensemble, x):
        return np.argmax(sum(tree.votes(x) for tree in ensemble))

    def classify(self, x):
        if not self.recovering:
            return self.vote(self.NL, x)
        weights = self.hits * [1, 0.25, 1] if self.hits.any() else np.ones(3)
        return np.bincount([self.vote(ensemble, x) for ensemble in (self.NL, self.OL, self.OH)], weights).argmax()

    def train(self, x, label):
        if self.recovering:
            self.hits += [self.vote(ensemble, x) == label for ensemble in (self.NL, self.OL, self.OH)]
            self.n += 1
        level = self.detector.observe(self.vote(self.NL, x) != label)
        standby, self.standby = self.standby or self.new(), None
        if level == "warning":
            self.standby = standby
        if level == "change":
            self.events.add("change in recovery" if self.recovering else "change")
            self.OL = self.NL if not self.recovering or self.hits[0] > self.hits[2] else self.OH
            self.OH, self.NL, self.NH = self.NH, standby, self.new()
            self.hits, self.n, self.recovering = np.zeros(3), 0, True
        elif self.recovering:
            a = self.hits / self.n
            sigma = np.sqrt(a * (1 - a) / self.n)
            if a[0] > a[1:].max():
                self.recovering = False
                self.events.add("new wins")
            elif a[2] - sigma[2] > (a + sigma)[:2].max():
                self.NL, self.recovering = self.OH, False
                self.events.add("old wins")
        old = [(self.OL, 1.0), (self.OH, 1.0)] if self.recovering else []
        for ensemble, rate in [(self.standby or [], 1.0), (self.NL, 1.0), (self.NH, 0.1), *old]:
            for tree in ensemble:
                if copies := self.draw(rate):
                    tree.train(x, label, copies)


class DP:
    def __init__(self, n_classes, trees, buffer, diversity):
        self.C, self.size, self.by_entropy, self.detector = n_classes, trees, diversity == "entropy", DDM()
        self.active, self.spare, self.buffer = Tree(n_classes), Tree(n_classes), deque(maxlen=buffer)
        self.pool, self.scores, self.voting, self.level, self.events = (
            [self.active],
            np.zeros(trees + 1),
            False,
            "stable",
            set(),
        )

    def classify(self, x):
        if not self.voting:
            return self.active.classify(x)
        return np.argmax(self.scores @ [tree.votes(x) for tree in [*self.pool, self.spare]])

    def right(self):
        trees = [*self.pool, self.spare]
        return np.array([[tree.classify(x) == label for x, label in self.buffer] for tree in trees], dtype=int)

    def train(self, x, label):
        if self.voting:
            self.voting_step(x, label)
            return
        level = self.detector.observe(self.active.classify(x) != label)
        if level == "warning":
            if self.level == "stable":
                self.spare, self.scores[:-1] = Tree(self.C), 0
                self.buffer.clear()
            self.buffer.append((x, label))
            self.spare.train(x, label)
        elif level == "change":
            if len(self.pool) < self.size:
                self.pool.append(self.spare)
                self.active = self.spare
            else:
                self.scores[:-1] = 0
                self.scores += self.right().sum(axis=1)
                self.voting_step(x, label)
            self.spare = Tree(self.C)
        self.level = level
        self.active.train(x, label)

    def voting_step(self, x, label):
        self.voting = len(self.buffer) < self.buffer.maxlen
        if self.voting:
            self.scores += [tree.classify(x) == label for tree in [*self.pool, self.spare]]
            self.buffer.append((x, label))
            self.spare.train(x, label)
            return
        right = self.right()
        accuracies = right[:-1].mean(axis=1) * [tree is not self.active for tree in self.pool]
        a = accuracies.max()
        if abs(right[-1].mean() - a) <= 1.96 * np.sqrt(a * (1 - a) / len(self.buffer)):
            self.active = self.pool[accuracies.argmax()]
            self.events.add("recall")
        else:
            diversities = [self.diversity(np.delete(right[:-1], place, axis=0)) for place in range(self.size)]
            del self.pool[max(range(self.size), key=diversities.__getitem__)]
            self.pool.append(self.spare)
            self.active = self.spare
            self.events.add("eviction")
        self.spare = Tree(self.C)

    def diversity(self, right):
        if self.by_entropy:
            return np.minimum(right.sum(axis=0), (1 - right).sum(axis=0)).mean()
        a, b = right[:-1], right[1:]
        agree, differ = (a * b).sum(1) * ((1 - a) * (1 - b)).sum(1), (a * (1 - b)).sum(1) * (b * (1 - a)).sum(1)
        with np.errstate(invalid="ignore"):
            return -np.sum((agree - differ) / (agree + differ))


def predict_then_train(model, X, y):
    predictions = []
    for x, label in zip(X, y, strict=True):
        predictions.append(model.classify(x))
        if label >= 0:
            model.train(x, label)
    return np.array(predictions)
