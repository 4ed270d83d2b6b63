# The field's comparison: every method untuned, along the whole scale of label availability.
# A study with `against: frontier` sets its own methods against these scores.
name: frontier
title: Which method to trust as labels grow scarce, late and absent
notes:
  - >-
    No method is tuned. Relay, the renewal forest and the mixture tracker are driftstudy's own, and relay was designed
    on these real streams.
  - >-
    The labels of the group "clockwork" follow the row number, so that the floor `clock` wins there without reading a
    feature. They are ranked apart from the other real streams.
  - The defect streams keep the real delays of their labels, under every labelling.
  - OSNN updates at every twentieth row, which is a faster approximation of its paper's method.
seed: 1

streams:
  - {name: airlines-2007, rows: 25000, group: real}
  - {name: bank-marketing, rows: 25000, group: real}
  - {name: covertype, rows: 25000, group: real}
  - {name: defects-brackets, group: real}
  - {name: defects-camel, rows: 25000, group: real}
  - {name: elec-full, rows: 25000, group: real}
  - {name: gas, group: real}
  - {name: insects-gradual, group: real}
  - {name: keystroke, batch: 1, group: real}
  - {name: noaa, group: real}
  - {name: occupancy, group: real}
  - {name: outdoor-full, group: real}
  - {name: ozone, group: real}
  - {name: spam, group: real}
  - {name: power-supply, rows: 25000, group: clockwork}
  - {name: rialto-full, rows: 25000, group: clockwork}
  - {name: sine2, group: generated}
  - {name: sea1, group: generated}
  - {name: stagger1, group: generated}
  - {name: agrawal1, group: generated}
  - {name: hyperplane, rows: 10000, group: generated}
  - {name: rbf, rows: 10000, group: generated}
  - {name: led, rows: 10000, group: generated}

labels: ["uniform:0.05", "uniform:0.01", "nonuniform:0.05", "uniform:0.05+delay:500", "initial:400"]

methods:
  - relay
  - renewal_forest
  - {name: mixture_tracker, labels: "initial:400"}
  - name: extra_trees
    title: Extra trees
    # On all the labels so far, refitted once a sixteenth of them are new, and at least after every twenty.
    <<: &trees
      method: sklearn.ensemble:ExtraTreesClassifier
      params: {n_estimators: 30, window: 25000, refit_every: 20, refit_share: 0.0625}
  - {name: extra_trees_last_label, title: Extra trees + last label, method: with_last_label, params: {model: *trees}}
  - boosting
  - {name: SAM-kNN, method: "capymoa.classifier:SAMkNN"}
  - &ensemble
    name: SRP
    method: capymoa.classifier:StreamingRandomPatches
    params: {ensemble_size: 30}
    labels: "uniform:0.05"
  - {<<: *ensemble, name: ARF, method: "capymoa.classifier:AdaptiveRandomForestClassifier"}
  - {<<: *ensemble, name: SLEADE, method: "capymoa.ssl:SLEADE", params: {}}
  - dp
  - {name: osnn, params: {update_every: 20}}
  - {name: level_iw, labels: "initial:400"}
  - {name: compose, labels: "initial:400"}
  - majority
  - no_change
  - clock
omit_unavailable: [ARF, SRP, SLEADE, SAM-kNN]

extra_runs:
  - {labels: "active:0.05", methods: [relay]}

ranking:
  metrics: [accuracy]
  sets:
    - {name: real, where: &real {group: real}, by: [labels]}
    - {name: clockwork, where: {group: clockwork}, by: [labels]}
    - {name: generated, where: {group: generated}, by: [labels]}
tables:
  - {name: streams, kind: streams}
  - {name: ranks-real, kind: ranks, set: real}
  - {name: ranks-generated, kind: ranks, set: generated}
  - {name: versus, kind: versus, where: *real}
  - {name: accuracy, kind: scores, metric: accuracy}
  - {name: speed, kind: speed, where: {labels: "uniform:0.05"}}
figures:
  - {name: standings, kind: standings, metric: accuracy, where: {<<: *real, labels: "uniform:0.05"}}
  - {name: availability, kind: availability, metric: accuracy, where: *real}
