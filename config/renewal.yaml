# renewal_forest on the OSNN study's cells, with its ablation. With the same seed, the rows and labels are osnn.yaml's.
name: renewal
title: The renewal forest, and what each of its parts adds
seed: 1
replicates: 3

streams:
  - sine1
  - sine2
  - agrawal1
  - agrawal2
  - agrawal3
  - agrawal4
  - sea1
  - sea2
  - stagger1
  - stagger2
  - sine1-gradual
  - sine2-gradual
  - agrawal1-gradual
  - agrawal2-gradual
  - agrawal3-gradual
  - agrawal4-gradual
  - sea1-gradual
  - sea2-gradual
  - stagger1-gradual
  - stagger2-gradual
  - {name: elec, score_from: 0.1}
  - {name: noaa, score_from: 0.1}
  - {name: power-supply, score_from: 0.1}

labels: ["uniform:0.05", "uniform:0.1", "uniform:0.2", "nonuniform:0.05", "nonuniform:0.1", "nonuniform:0.2"]

methods:
  - renewal_forest
  - {name: dp, params: {nominal: false}}  # As in the OSNN paper.
  - &ablated
    name: no recall
    method: renewal_forest
    params: {recall: 0}
    streams: [sine1, sine2, agrawal1, agrawal2, agrawal3, agrawal4, sea1, sea2, stagger1, stagger2]
    labels: "uniform:0.1"
    ranked: false
  - {<<: *ablated, name: no smooth members, params: {smooth: false}}
  - {<<: *ablated, name: no focus, params: {focus: false}}
  - {<<: *ablated, name: forest alone, params: {recall: 0, smooth: false, focus: false}}

ranking: {metrics: [prequential_accuracy]}
tables:
  - {name: accuracy, kind: scores, methods: [renewal_forest, dp]}
  - {name: ablation, kind: scores, spread: replicates, where: {labels: "uniform:0.1", drift: abrupt}}
figures:
  - {name: sine2, kind: curves, stream: sine2, labels: "uniform:0.1"}
  - {name: agrawal2, kind: curves, stream: agrawal2, labels: "uniform:0.1"}
