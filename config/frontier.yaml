# Every method, untuned, along the whole scale of label availability.
name: frontier
title: Which method to trust as labels grow scarce, late and absent
notes:
  - Every method runs at its defaults. The renewal forest and the mixture tracker are driftstudy's own, not the papers'.
seed: 1
replicates: 2

streams:  # One for each family.
  - sine2
  - sea1
  - stagger1
  - agrawal1
  - {name: elec, score_from: 0.1}
  - {name: noaa, score_from: 0.1}
  - {name: power-supply, score_from: 0.1}
  - 2CDT
  - keystroke

labels: ["uniform:0.2", "uniform:0.1", "uniform:0.05", "uniform:0.01", "nonuniform:0.1", "uniform:0.1+delay:500", "initial:400"]

methods:
  - renewal_forest
  - mixture_tracker
  - {name: osnn, replicates: 1}
  - {name: osnn_supervised, replicates: 1}
  - htnb
  - ozabag
  - oaue
  - rcd
  - ddd
  - dp
  - level_iw
  - compose
  - fast_compose
  - scargc
  - mclassification
  - apt
  - {name: river-forest, title: River's forest, method: "river.forest:ARFClassifier", params: {n_models: 10}, replicates: 1}
  - majority
  - no_change
  - frozen

ranking:
  metrics: [prequential_accuracy]
  sets: [{name: all, by: [labels, drift]}]
tables:
  - {name: streams, kind: streams}
  - {name: ranks, kind: ranks}
  - {name: online, kind: scores, methods: [renewal_forest, river-forest, osnn, osnn_supervised, htnb, ozabag, oaue, rcd, ddd, dp]}
  - {name: batch, kind: scores, methods: [mixture_tracker, level_iw, compose, fast_compose, scargc, mclassification, apt, majority, no_change, frozen]}
  - {name: speed, kind: speed}
figures:
  - {name: availability, kind: availability}
  - {name: critical-difference, kind: critical_difference}
