# Relay's ablation, and the two settings that frontier.yaml lacks: real arrival times, and moving clusters without labels.
name: relay
title: What each part of relay adds, and how it fares when labels are slow or gone
seed: 1
replicates: 3

streams:
  - {name: elec-full, rows: 25000, group: ablation}
  - {name: gas, group: ablation}
  - {name: insects-gradual, group: ablation}
  - {name: outdoor-full, group: ablation}
  - {name: covertype, rows: 25000, group: ablation}
  - {name: spam, group: ablation}
  - {name: noaa, group: ablation}
  - {name: power-supply, rows: 25000, group: ablation}
  - &defects {name: defects-brackets, batch: 1w, group: defects}
  - {<<: *defects, name: defects-broadleaf}
  - {<<: *defects, name: defects-camel}
  - {<<: *defects, name: defects-fabric8}
  - {<<: *defects, name: defects-jgroups}
  - {<<: *defects, name: defects-npm}
  - {name: 1CDT, group: clusters}
  - {name: 1CHT, group: clusters}
  - {name: 1CSurr, group: clusters}
  - {name: 2CDT, group: clusters}
  - {name: 2CHT, group: clusters}
  - {name: 4CE1CF, group: clusters}
  - {name: 4CR, group: clusters}
  - {name: 4CRE-V2, group: clusters}
  - {name: 5CVT, group: clusters}
  - {name: FG_2C_2D, group: clusters}
  - {name: GEARS_2C_2D, group: clusters}
  - {name: MG_2C_2D, group: clusters}
  - {name: UG_2C_2D, group: clusters}
  - {name: UG_2C_3D, group: clusters}
  - {name: keystroke, group: clusters}

methods:
  - &ablated
    name: whole
    title: Relay, whole
    method: relay
    streams: [elec-full, gas, insects-gradual, outdoor-full, covertype, spam, noaa, power-supply]
    labels: "uniform:0.05"
  - {<<: *ablated, name: lasting, title: No lasting forest, params: {without: lasting}}
  - {<<: *ablated, name: context, title: No context forest, params: {without: context}}
  - {<<: *ablated, name: linear, title: No linear model, params: {without: linear}}
  - {<<: *ablated, name: last_label, title: No last label, params: {without: last_label}}
  - {<<: *ablated, name: previous, title: No previous belief, params: {without: previous}}
  - {<<: *ablated, name: recent_models, title: No recent opinion, params: {without: recent_models}}
  - {<<: *ablated, name: usual_models, title: No usual opinion, params: {without: usual_models}}
  - name: relay
    streams: &slow [defects-brackets, defects-broadleaf, defects-camel, defects-fabric8, defects-jgroups, defects-npm]
  - {name: unboosted, title: No boosting, method: relay, params: {without: boosted}, streams: *slow}
  - {name: waiting, title: No early boosting, method: relay, params: {without: early}, streams: *slow}
  - name: boosting
    streams: *slow
    labels: "given+mature:90d"
    replicates: 1
  - &unlabelled
    name: relay-initial
    title: Relay, first batch only
    method: relay
    streams: [1CDT, 1CHT, 1CSurr, 2CDT, 2CHT, 4CE1CF, 4CR, 4CRE-V2, 5CVT, FG_2C_2D, GEARS_2C_2D, MG_2C_2D, UG_2C_2D,
              UG_2C_3D, keystroke]
    labels: initial
  - {<<: *unlabelled, name: mixture_tracker, title: Mixture tracker, method: mixture_tracker}

ranking: {metrics: [accuracy], sets: [{name: ablation, where: {group: ablation}, by: []}]}
tables:
  - {name: ablation, kind: scores, metric: accuracy, where: {group: ablation}}
  - {name: defects, kind: scores, metric: roc_auc, where: {group: defects}}
  - {name: clusters, kind: scores, metric: accuracy, where: {group: clusters}}
figures: []
