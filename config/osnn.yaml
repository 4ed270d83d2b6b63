# The OSNN paper's supplement, at a size for two cores. docs/osnn.md gives the agreement and the choices made.
name: osnn
title: "OSNN regenerated: learning from 5 to 20% of the labels"
notes:
  - Tables and figures with numbers follow the numbering of the supplement to Soares and Minku's paper.
seed: 1
replicates: 1  # As in the paper. Every method meets the same rows and labels.

streams:
  - {name: sine1, group: main}
  - {name: sine2, group: main}
  - {name: agrawal1, group: main}
  - {name: agrawal2, group: main}
  - {name: agrawal3, group: main}
  - {name: agrawal4, group: main}
  - {name: sea1, group: main}
  - {name: sea2, group: main}
  - {name: stagger1, group: main}
  - {name: stagger2, group: main}
  - {name: sine1-gradual, group: main}
  - {name: sine2-gradual, group: main}
  - {name: agrawal1-gradual, group: main}
  - {name: agrawal2-gradual, group: main}
  - {name: agrawal3-gradual, group: main}
  - {name: agrawal4-gradual, group: main}
  - {name: sea1-gradual, group: main}
  - {name: sea2-gradual, group: main}
  - {name: stagger1-gradual, group: main}
  - {name: stagger2-gradual, group: main}
  - {name: elec, group: main, score_from: 0.1}
  - {name: noaa, group: main, score_from: 0.1}
  - {name: power-supply, group: main, score_from: 0.1}
  - {name: sensor, group: main, score_from: 0.1}
  - {name: outdoor, group: visual, score_from: 0.1}
  - {name: rialto, group: visual, score_from: 0.1}
  - {name: cifar, group: visual, score_from: 0.1}
  - {name: rotated-mnist, group: visual, score_from: 0.1}
omit_unavailable: [sensor]

labels: ["uniform:0.05", "uniform:0.1", "uniform:0.2", "nonuniform:0.05", "nonuniform:0.1", "nonuniform:0.2"]

methods:
  # The published figures are those of trees that read each category's indicators as numbers.
  - {name: htnb, params: &numbers {nominal: false}}
  - name: ozabag
    params: *numbers
    tune: &ozabag
      trees: {integer: [1, 20]}
  - name: oaue
    params: *numbers
    tune: &oaue
      trees: {integer: [1, 20]}
      window: {integer: [1, 1000]}
  - name: rcd
    params: *numbers
    tune: &rcd
      trees: {integer: [1, 20]}
      significance: {uniform: [0.01, 0.05]}
      test_period: {integer: [1, 1000]}
      buffer: {integer: [1, 1000]}
      detector: {choice: [ddm, eddm, adwin]}
  - name: ddd
    params: *numbers
    tune: &ddd
      trees: {integer: [1, 20]}
      old_weight: {uniform: [0.0005, 0.5]}
      low_diversity_rate: {uniform: [0, 1]}
      high_diversity_rate: {uniform: [0, 1]}
      detector: {choice: [ddm, eddm, adwin]}
  - name: dp
    params: *numbers
    tune: &dp
      trees: {integer: [1, 20]}
      buffer: {integer: [1, 1000]}
      diversity: {choice: [entropy, q]}
      detector: {choice: [ddm, eddm, adwin]}
  - name: osnn
    params: {keep_trace: true, smallest_step: 1.0e-8}  # The supplement's limit. The article has 2^-8.
    tune_params: {update_every: 20}
    tune:
      <<: &supervised
        centres: {integer: [1, 200]}
        window: {integer: [1, 1000]}
        alpha: {uniform: [0, 1]}
        beta: {exponential: 1}
      unlabelled_weight: {uniform: [0, 1]}
      gamma: {exponential: 2}
  - {name: osnn_supervised, tune_params: {update_every: 20}, tune: *supervised}
  # Two other readings of the supervised variant, which the paper describes in a sentence.
  - &reading
    name: supervised-on-labels
    title: Supervised (updates on labels)
    method: osnn_supervised
    params: {update_on: labels}
    tune: *supervised
    streams: &main
             [sine1, sine2, agrawal1, agrawal2, agrawal3, agrawal4, sea1, sea2, stagger1, stagger2,
              sine1-gradual, sine2-gradual, agrawal1-gradual, agrawal2-gradual, agrawal3-gradual, agrawal4-gradual,
              sea1-gradual, sea2-gradual, stagger1-gradual, stagger2-gradual, elec, noaa, power-supply, sensor]
    ranked: false
  - {<<: *reading, name: supervised-label-window, title: Supervised (window of labels), params: {window_of: labels}}
  # The paper's trees read Agrawal's categories as numbers, which costs them dearly. These read them as categories.
  - &categories
    name: htnb-nominal
    title: HTNB nominal
    method: htnb
    params: {nominal: true}
    streams: [agrawal1, agrawal2, agrawal3, agrawal4, agrawal1-gradual, agrawal2-gradual, agrawal3-gradual, agrawal4-gradual]
    ranked: false
  - {<<: *categories, name: ozabag-nominal, title: OzaBag nominal, method: ozabag, tune: *ozabag}
  - {<<: *categories, name: oaue-nominal, title: OAUE nominal, method: oaue, tune: *oaue}
  - {<<: *categories, name: rcd-nominal, title: RCD nominal, method: rcd, tune: *rcd}
  - {<<: *categories, name: ddd-nominal, title: DDD nominal, method: ddd, tune: *ddd}
  - {<<: *categories, name: dp-nominal, title: DP nominal, method: dp, tune: *dp}
  # The baselines at their defaults, which is what the published figures resemble.
  - &untuned {name: ozabag-untuned, title: OzaBag untuned, method: ozabag, params: *numbers, streams: *main, ranked: false}
  - {<<: *untuned, name: oaue-untuned, title: OAUE untuned, method: oaue}
  - {<<: *untuned, name: rcd-untuned, title: RCD untuned, method: rcd}
  - {<<: *untuned, name: ddd-untuned, title: DDD untuned, method: ddd}
  - {<<: *untuned, name: dp-untuned, title: DP untuned, method: dp}
  # The main article gives DDD's two rates a narrower range than Table XXX does.
  - <<: *untuned
    name: ddd-article
    title: DDD (article's range)
    method: ddd
    tune: {<<: *ddd, low_diversity_rate: {uniform: [0.0005, 0.5]}, high_diversity_rate: {uniform: [0.0005, 0.5]}}

tuning: {trials: 30, oracle: true}

# The second reading of nonuniform labelling: within the last cluster, the earliest rows are labelled.
extra_runs:
  - labels: ["nonuniform-earliest:0.05", "nonuniform-earliest:0.1", "nonuniform-earliest:0.2"]
    streams: [sine1, sine2, sea1, sea2, stagger1, stagger2,
              sine1-gradual, sine2-gradual, sea1-gradual, sea2-gradual, stagger1-gradual, stagger2-gradual]

sweeps:
  - &sweep
    name: centres
    method: osnn
    parameter: centres
    values: [50, 100, 200, 300, 500, 700, 1000]
    params: {update_every: 20, keep_trace: false}
    streams: [sine2, elec, noaa, power-supply]
    labels: "nonuniform:0.2"
  - {<<: *sweep, name: window, parameter: window}

ranking:
  # The design that reproduces the paper's ranks from its own means. Verdicts and the summary count each stream once.
  unit: stream_and_labelling
  blocks: false
  metrics: [prequential_accuracy, f_score, precision, recall]
  sets:
    - name: main-uniform
      where: {group: main, labelling: uniform}
      methods: &compared [htnb, ozabag, oaue, rcd, ddd, dp, osnn]
      by: [label_share, drift, family]
    - {name: main-nonuniform, where: {group: main, labelling: nonuniform}, methods: *compared, by: [label_share, drift, family]}
    - {name: visual-uniform, where: {group: visual, labelling: uniform}, methods: *compared, by: [label_share, family]}
    - {name: visual-nonuniform, where: {group: visual, labelling: nonuniform}, methods: *compared, by: [label_share, family]}

tables:
  - {name: I, kind: scores, methods: &pair [osnn_supervised, osnn], where: {labelling: uniform, drift: abrupt, group: main}}
  - {name: II, kind: scores, methods: *pair, where: {labelling: uniform, drift: gradual, group: main}}
  - {name: III, kind: scores, methods: *pair, where: {labelling: uniform, drift: real, group: main}}
  - {name: IV, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: abrupt, group: main}}
  - {name: V, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: gradual, group: main}}
  - {name: VI, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: real, group: main}}
  - {name: VII, kind: scores, methods: *compared, where: {labelling: uniform, drift: abrupt, group: main}}
  - {name: VIII, kind: scores, methods: *compared, where: {labelling: uniform, drift: gradual, group: main}}
  - {name: IX, kind: scores, methods: *compared, where: {labelling: uniform, drift: real, group: main}}
  - {name: X, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: abrupt, group: main}}
  - {name: XI, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: gradual, group: main}}
  - {name: XII, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: real, group: main}}
  - {name: XIII, kind: ranks, set: main-uniform, metric: f_score}
  - {name: XIV, kind: ranks, set: main-uniform, metric: precision}
  - {name: XV, kind: ranks, set: main-uniform, metric: recall}
  - {name: XVI, kind: ranks, set: main-nonuniform, metric: f_score}
  - {name: XVII, kind: ranks, set: main-nonuniform, metric: precision}
  - {name: XVIII, kind: ranks, set: main-nonuniform, metric: recall}
  - {name: XIX, kind: ranks, set: visual-uniform, metric: prequential_accuracy}
  - {name: XX, kind: ranks, set: visual-uniform, metric: f_score}
  - {name: XXI, kind: ranks, set: visual-uniform, metric: precision}
  - {name: XXII, kind: ranks, set: visual-uniform, metric: recall}
  - {name: XXIII, kind: ranks, set: visual-nonuniform, metric: prequential_accuracy}
  - {name: XXIV, kind: ranks, set: visual-nonuniform, metric: f_score}
  - {name: XXV, kind: ranks, set: visual-nonuniform, metric: precision}
  - {name: XXVI, kind: ranks, set: visual-nonuniform, metric: recall}
  - {name: XXVII, kind: streams}
  - {name: XXVIII, kind: severity}
  - {name: XXX, kind: spaces}
  - {name: XXXI, kind: speed, methods: osnn, where: {drift: abrupt}}
  - {name: ranks-uniform, kind: ranks, set: main-uniform}
  - {name: ranks-nonuniform, kind: ranks, set: main-nonuniform}
  - {name: wilcoxon, kind: wilcoxon, methods: [osnn, osnn_supervised], where: {group: main}}
  - {name: visual, kind: scores, methods: *compared, where: {group: visual}}
  - {name: visual-accuracy, kind: scores, metric: accuracy, methods: *compared, where: {group: visual}}
  - name: supervised-readings
    kind: scores
    methods: [osnn, osnn_supervised, supervised-on-labels, supervised-label-window]
    where: {group: main, labelling: [uniform, nonuniform]}
  - {name: earliest-first, kind: scores, where: {labelling: nonuniform-earliest}}
  - name: nominal
    kind: scores
    methods: &nominal [htnb-nominal, ozabag-nominal, oaue-nominal, rcd-nominal, ddd-nominal, dp-nominal, osnn]
    where: {family: Agrawal}

figures:
  - {name: "1", kind: sweep, stream: sine2, sweeps: [centres, window]}
  - {name: "2", kind: sweep, stream: elec, sweeps: [centres, window]}
  - {name: "3", kind: sweep, stream: noaa, sweeps: [centres, window]}
  - {name: "4", kind: sweep, stream: power-supply, sweeps: [centres, window]}
  - {name: "5", kind: curves, stream: agrawal1, labels: "uniform:0.05", methods: *compared}
  - {name: "6", kind: curves, stream: agrawal1, labels: "uniform:0.1", methods: *compared}
  - {name: "7", kind: curves, stream: agrawal1, labels: "uniform:0.2", methods: *compared}
  - {name: "8", kind: curves, stream: agrawal1-gradual, labels: "uniform:0.05", methods: *compared}
  - {name: "9", kind: curves, stream: agrawal1-gradual, labels: "uniform:0.1", methods: *compared}
  - {name: "10", kind: curves, stream: agrawal1-gradual, labels: "uniform:0.2", methods: *compared}
  - {name: "11", kind: curves, stream: power-supply, labels: "uniform:0.05", methods: *compared}
  - {name: "12", kind: curves, stream: power-supply, labels: "uniform:0.1", methods: *compared}
  - {name: "13", kind: curves, stream: power-supply, labels: "uniform:0.2", methods: *compared}
  - {name: "14", kind: curves, stream: sine2, labels: "nonuniform:0.05", methods: *compared}
  - {name: "15", kind: curves, stream: sine2, labels: "nonuniform:0.1", methods: *compared}
  - {name: "16", kind: curves, stream: sine2, labels: "nonuniform:0.2", methods: *compared}
  - {name: "17", kind: curves, stream: sine2-gradual, labels: "nonuniform:0.05", methods: *compared}
  - {name: "18", kind: curves, stream: sine2-gradual, labels: "nonuniform:0.1", methods: *compared}
  - {name: "19", kind: curves, stream: sine2-gradual, labels: "nonuniform:0.2", methods: *compared}
  - {name: "20", kind: curves, stream: noaa, labels: "nonuniform:0.05", methods: *compared}
  - {name: "21", kind: curves, stream: noaa, labels: "nonuniform:0.1", methods: *compared}
  - {name: "22", kind: curves, stream: noaa, labels: "nonuniform:0.2", methods: *compared}
  - {name: "23", kind: trace, stream: sine1, labels: "uniform:0.2", methods: osnn}
  - {name: "24", kind: trace, stream: sine1-gradual, labels: "uniform:0.2", methods: osnn}
  - {name: critical-difference-uniform, kind: critical_difference, methods: *compared, where: {group: main, labelling: uniform}}
  - {name: critical-difference-nonuniform, kind: critical_difference, methods: *compared, where: {group: main, labelling: nonuniform}}

published:
  citation: Soares and Minku, supplement to IEEE TNNLS 34(9), doi 10.1109/TNNLS.2021.3132584
  scores: published/osnn_scores.csv
  ranks: published/osnn_ranks.csv
  severity: published/osnn_severity.csv
  limits:
    - {title: HTNB in Table VII, methods: htnb, tables: VII, limit: 2.0}
    - {title: HTNB in Table VIII, methods: htnb, tables: VIII, limit: 2.0}
    - {title: OzaBag in Table VII, methods: ozabag, tables: VII, limit: 2.2}
    - {title: OzaBag in Table VIII, methods: ozabag, tables: VIII, limit: 2.2}
    - {title: OAUE in Table VII, methods: oaue, tables: VII, limit: 2.2}
    - {title: OAUE in Table VIII, methods: oaue, tables: VIII, limit: 2.2}
    - {title: RCD in Table VII, methods: rcd, tables: VII, limit: 2.5}
    - {title: RCD in Table VIII, methods: rcd, tables: VIII, limit: 2.5}
    - {title: DDD in Table VII, methods: ddd, tables: VII, limit: 1.2}
    - {title: DDD in Table VIII, methods: ddd, tables: VIII, limit: 1.2}
    - {title: DP in Table VII, methods: dp, tables: VII, limit: 1.2}
    - {title: DP in Table VIII, methods: dp, tables: VIII, limit: 1.2}
    - {title: OSNN in Table I, methods: osnn, tables: I, limit: 3.5}
    - {title: OSNN in Table II, methods: osnn, tables: II, limit: 3.5}
    - {title: Supervised OSNN in Table I, methods: osnn_supervised, tables: I, limit: 3.5}
    - {title: Supervised OSNN in Table II, methods: osnn_supervised, tables: II, limit: 3.5}
    - {title: OSNN at 5% nonuniform labels, methods: osnn, tables: [X, XI, XII],
       where: {labels: "nonuniform:0.05"}, measure: difference_of_means, limit: 4}
    - {title: OSNN at 10% nonuniform labels, methods: osnn, tables: [X, XI, XII],
       where: {labels: "nonuniform:0.1"}, measure: difference_of_means, limit: 4}
    - {title: OSNN at 20% nonuniform labels, methods: osnn, tables: [X, XI, XII],
       where: {labels: "nonuniform:0.2"}, measure: difference_of_means, limit: 4}

claims:
  - claim: OSNN ranks first under nonuniform labels.
    test: ranks_first
    method: osnn
    methods: *compared
    where: {group: main, labelling: nonuniform}
  - claim: OSNN ranks first under nonuniform labels, read as earliest first.
    test: ranks_first
    method: osnn
    methods: *compared
    where: {labelling: nonuniform-earliest}
  - claim: OSNN beats its supervised variant under nonuniform labels.
    test: beats
    method: osnn
    other: osnn_supervised
    where: {group: main, labelling: nonuniform}
  - claim: OSNN beats its supervised variant under nonuniform labels, read as earliest first.
    test: beats
    method: osnn
    other: osnn_supervised
    where: {labelling: nonuniform-earliest}
  - claim: OSNN beats its supervised variant under nonuniform labels, if that updates only on labelled rows.
    test: beats
    method: osnn
    other: supervised-on-labels
    where: {group: main, labelling: nonuniform}
  - claim: OSNN beats its supervised variant under nonuniform labels, if that keeps a window of labelled rows.
    test: beats
    method: osnn
    other: supervised-label-window
    where: {group: main, labelling: nonuniform}
  - claim: OSNN loses to its supervised variant under uniform labels.
    test: beats
    method: osnn_supervised
    other: osnn
    where: {group: main, labelling: uniform}
  - claim: OSNN leads on Agrawal under uniform labels.
    test: ranks_first
    method: osnn
    methods: *compared
    where: {family: Agrawal, labelling: uniform}
  - claim: OSNN leads on Agrawal under nonuniform labels.
    test: ranks_first
    method: osnn
    methods: *compared
    where: {family: Agrawal, labelling: nonuniform}
  - claim: OSNN still leads on Agrawal, under uniform labels, when the trees get nominal categories.
    test: ranks_first
    method: osnn
    methods: *nominal
    where: {family: Agrawal, labelling: uniform}
  - {claim: OSNN is robust to H., test: robust, sweep: centres, within: 5}
  - {claim: OSNN is robust to N., test: robust, sweep: window, within: 5}
  - claim: OSNN leads on the visual streams under uniform labels.
    test: ranks_first
    method: osnn
    methods: *compared
    where: {group: visual, labelling: uniform}
  - claim: OSNN leads on the visual streams under uniform labels, in plain accuracy.
    test: ranks_first
    method: osnn
    methods: *compared
    metric: accuracy
    where: {group: visual, labelling: uniform}
  - claim: The learning rate peaks at drifts.
    test: peaks_at_drifts
    method: osnn
    trace: learning_rate
    where: {drift: [abrupt, gradual], labelling: uniform}
