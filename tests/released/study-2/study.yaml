# It leaves to the second release's defaults all that has changed since: scaling, the positive class, the last scored
# row, how trees read categories, OSNN's line search and boosting's sizes.
name: second
replicates: 2
streams:
  - {name: orders, file: orders.csv, target: outcome, time: when, arrival: known, ignore: order, score_from: 0.2, batch: 10}
  - {name: joined, file: rows.csv, label_file: labels.csv, label_key: order, target: outcome, batch: 20}
  - {name: hyperplane, rows: 300}
labels: [given, "active:0.3"]
methods:
  - htnb
  - {name: osnn, params: {centres: 8, window: 40}, streams: orders, labels: given, replicates: 1}
  - {name: boosting, streams: orders, labels: given, replicates: 1}
  - {name: bayes, method: "sklearn.naive_bayes:GaussianNB", decide: balanced, streams: joined}
  - {name: means, method: "learner.py:Means", tune: {rate: {uniform: [0.05, 0.5]}}, streams: orders, labels: given}
  - majority
tuning: {trials: 2}
sweeps:
  - {name: noise, method: means, parameter: noise, values: [0, 0.5], replicates: 1}
own_metrics:
  - {function: "costs.py:cost", higher_is_better: false}
figures:
  - {name: standings, kind: standings}
  - {name: curves, kind: curves, stream: orders, labels: given}
