# The field's comparison: every method untuned, along the whole scale of label availability.
name: frontier
title: Which method to trust as labels grow scarce, late and absent
notes:
  - >-
    No method is tuned. Relay, the renewal forest and the mixture tracker are driftstudy's own. Relay was designed on
    the sixteen real streams, and its settings were chosen on those of the group "development" and on four generated ones.
  - The defect streams keep the real delays of their labels, under every labelling.
seed: 1
replicates: 3

# `scaling`, and the params of OSNN, DP and boosting, are those that the archive was computed with.
streams:
  - {name: elec-full, rows: 25000, scaling: none, group: development}
  - {name: noaa, group: development}
  - {name: gas, scaling: standard, group: development}
  - {name: insects-gradual, scaling: standard, group: development}
  - {name: outdoor-full, scaling: none, group: development}
  - {name: occupancy, scaling: standard, group: development}
  - {name: defects-brackets, scaling: standard, group: development}
  - {name: power-supply, rows: 25000, group: development}
  - {name: airlines-2007, rows: 25000, scaling: standard, group: held out}
  - {name: bank-marketing, rows: 25000, scaling: standard, group: held out}
  - {name: covertype, rows: 25000, scaling: standard, group: held out}
  - {name: defects-camel, rows: 25000, scaling: standard, group: held out}
  - {name: keystroke, batch: 1, group: held out}
  - {name: ozone, scaling: standard, group: held out}
  - {name: rialto-full, rows: 25000, scaling: none, group: held out}
  - {name: spam, scaling: none, group: held out}
  - {name: sine2, group: generated}
  - {name: sea1, group: generated}
  - {name: stagger1, group: generated}
  - {name: agrawal1, group: generated}
  - {name: hyperplane, rows: 10000, scaling: none, group: generated}
  - {name: rbf, rows: 10000, scaling: none, group: generated}
  - {name: led, rows: 10000, scaling: none, group: generated}

labels: ["uniform:0.05", "uniform:0.01", "nonuniform:0.05", "uniform:0.05+delay:500", "initial:400"]

methods:
  - relay
  - renewal_forest
  - {name: mixture_tracker, replicates: 1, labels: &two ["uniform:0.05", "initial:400"]}
  - {name: osnn, params: {update_every: 20, smallest_step: 0.00390625}, replicates: 1}
  - {name: dp, params: {nominal: false}, replicates: 1}
  - {name: level_iw, replicates: 1, labels: *two}
  - {name: compose, replicates: 1, labels: *two}
  - &moa
    name: ARF
    method: capymoa.classifier:AdaptiveRandomForestClassifier
    params: {ensemble_size: 30}
    replicates: 1
    labels: ["uniform:0.05", "uniform:0.01"]
  - {<<: *moa, name: SRP, method: "capymoa.classifier:StreamingRandomPatches"}
  - {<<: *moa, name: SLEADE, method: "capymoa.ssl:SLEADE", params: {}, labels: "uniform:0.05"}
  - {<<: *moa, name: SAM-kNN, method: "capymoa.classifier:SAMkNN", params: {}}
  - {name: boosting, params: {refit_every: 100, min_samples_leaf: 40, allow_for_delay: false}, replicates: 1}
  - {name: majority, replicates: 1}
  - {name: no_change, replicates: 1}
omit_unavailable: [ARF, SRP, SLEADE, SAM-kNN]

extra_runs:
  - {labels: "uniform:0.2", methods: [relay, renewal_forest, osnn, dp, majority, no_change], replicates: 1}
  - {labels: "active:0.05", methods: [relay]}

ranking:
  metrics: [accuracy]
  sets:
    - {name: real, where: {group: [development, held out]}, by: [labels]}
    - {name: generated, where: {group: generated}, by: [labels]}
tables:
  - {name: streams, kind: streams}
  - {name: ranks-real, kind: ranks, set: real}
  - {name: ranks-generated, kind: ranks, set: generated}
  - {name: versus, kind: versus, where: &real {group: [development, held out]}}
  - {name: accuracy, kind: scores, metric: accuracy, spread: replicates}
  - {name: speed, kind: speed, where: {labels: "uniform:0.05"}}
figures:
  - {name: standings, kind: standings, metric: accuracy, where: {<<: *real, labels: "uniform:0.05"}}
  - {name: availability, kind: availability, metric: accuracy, where: *real}
  - {name: budget, kind: budget, metric: accuracy, where: *real, methods: [relay, renewal_forest, osnn, dp]}
