# The OSNN paper's supplement, at a size for two cores. The reason for each miss, and our readings, are below.
name: osnn
title: "OSNN regenerated: learning from 5 to 20% of the labels"
notes:
  - >-
    As in the paper, each cell is one run, and every method but HTNB is tuned. To fit two cores, OSNN's search has 30
    trials with H up to 200, where the paper goes to 1,000. While tuning, and in Figures 1 to 4, OSNN and our first reading
    of its variant update at every 20th row; the variant's other readings are tuned exactly, which may favour them.
  - >-
    We could not consult the authors' code, so any of our readings, which an appendix lists, may cause a difference.
    Under nonuniform labels our supervised variant is stronger than the published one, however we read it. That, and not
    a weaker OSNN, is why the third claim is not reproduced.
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

tuning: {trials: 30, oracle: true, metric: prequential_accuracy}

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
  - {name: I, kind: scores, methods: &pair [osnn_supervised, osnn], where: {labelling: uniform, drift: abrupt, group: main},
     caption: "Abrupt drift, uniform labels."}
  - {name: II, kind: scores, methods: *pair, where: {labelling: uniform, drift: gradual, group: main},
     caption: "Gradual drift, uniform labels."}
  - {name: III, kind: scores, methods: *pair, where: {labelling: uniform, drift: real, group: main},
     caption: "Real streams, uniform labels."}
  - {name: IV, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: abrupt, group: main},
     caption: "Abrupt drift, nonuniform labels."}
  - {name: V, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: gradual, group: main},
     caption: "Gradual drift, nonuniform labels."}
  - {name: VI, kind: scores, methods: *pair, where: {labelling: nonuniform, drift: real, group: main},
     caption: "Real streams, nonuniform labels."}
  - {name: VII, kind: scores, methods: *compared, where: {labelling: uniform, drift: abrupt, group: main},
     caption: "Abrupt drift, uniform labels."}
  - {name: VIII, kind: scores, methods: *compared, where: {labelling: uniform, drift: gradual, group: main},
     caption: "Gradual drift, uniform labels."}
  - {name: IX, kind: scores, methods: *compared, where: {labelling: uniform, drift: real, group: main},
     caption: "Real streams, uniform labels."}
  - {name: X, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: abrupt, group: main},
     caption: "Abrupt drift, nonuniform labels."}
  - {name: XI, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: gradual, group: main},
     caption: "Gradual drift, nonuniform labels."}
  - {name: XII, kind: scores, methods: *compared, where: {labelling: nonuniform, drift: real, group: main},
     caption: "Real streams, nonuniform labels."}
  - {name: XIII, kind: ranks, set: main-uniform, metric: f_score, caption: "Uniform labels."}
  - {name: XIV, kind: ranks, set: main-uniform, metric: precision, caption: "Uniform labels."}
  - {name: XV, kind: ranks, set: main-uniform, metric: recall, caption: "Uniform labels."}
  - {name: XVI, kind: ranks, set: main-nonuniform, metric: f_score, caption: "Nonuniform labels."}
  - {name: XVII, kind: ranks, set: main-nonuniform, metric: precision, caption: "Nonuniform labels."}
  - {name: XVIII, kind: ranks, set: main-nonuniform, metric: recall, caption: "Nonuniform labels."}
  - {name: XIX, kind: ranks, set: visual-uniform, metric: prequential_accuracy, caption: "Visual streams, uniform labels."}
  - {name: XX, kind: ranks, set: visual-uniform, metric: f_score, caption: "Visual streams, uniform labels."}
  - {name: XXI, kind: ranks, set: visual-uniform, metric: precision, caption: "Visual streams, uniform labels."}
  - {name: XXII, kind: ranks, set: visual-uniform, metric: recall, caption: "Visual streams, uniform labels."}
  - {name: XXIII, kind: ranks, set: visual-nonuniform, metric: prequential_accuracy, caption: "Visual streams, nonuniform labels."}
  - {name: XXIV, kind: ranks, set: visual-nonuniform, metric: f_score, caption: "Visual streams, nonuniform labels."}
  - {name: XXV, kind: ranks, set: visual-nonuniform, metric: precision, caption: "Visual streams, nonuniform labels."}
  - {name: XXVI, kind: ranks, set: visual-nonuniform, metric: recall, caption: "Visual streams, nonuniform labels."}
  - name: XXVII
    kind: streams
    text: >-
      The concepts, rows and features are those of the paper's table and of its text on the visual streams, but that our
      Rotated MNIST has 12,665 rows to its 12,670.
  - {name: XXVIII, kind: severity}
  - name: XXX
    kind: spaces
    methods: [ozabag, oaue, rcd, ddd, dp]
    text: The distributions are the published ones. The paper fixes only RCD's k and the base learner.
  - name: XXXI
    kind: speed
    methods: osnn
    where: {drift: abrupt}
    text: The paper's are from older hardware, at sizes that it does not state, and include reading and scoring.
  - {name: ranks-uniform, kind: ranks, set: main-uniform, caption: Uniform labels.}
  - {name: ranks-nonuniform, kind: ranks, set: main-nonuniform, caption: Nonuniform labels.}
  - {name: visual, kind: means, caption: The visual streams., methods: *compared, where: {group: visual}, by: [labelling, stream]}
  - name: untuned
    kind: means
    caption: The baselines at their defaults.
    methods: [htnb, ozabag-untuned, oaue-untuned, rcd-untuned, ddd-untuned, ddd-article, dp-untuned, osnn]
    where: &paper {group: main, labelling: [uniform, nonuniform]}
  - name: nominal
    kind: means
    caption: Agrawal, with trees that read its categories as categories.
    methods: [htnb-nominal, ozabag-nominal, oaue-nominal, rcd-nominal, ddd-nominal, dp-nominal, osnn]
    where: {family: Agrawal}
  - name: supervised-readings
    kind: means
    caption: Three readings of the supervised variant.
    methods: [osnn, osnn_supervised, supervised-on-labels, supervised-label-window]
    where: *paper
    by: [labelling, labels]
  - name: earliest-first
    kind: means
    caption: Sine, SEA and STAGGER, with the earliest rows of the last region labelled.
    methods: [htnb, ozabag, oaue, rcd, ddd, dp, osnn, osnn_supervised, supervised-on-labels, supervised-label-window]
    where: {labelling: nonuniform-earliest}
  - {name: wilcoxon, kind: wilcoxon, methods: [osnn, osnn_supervised], where: *paper}

figures:
  - {name: "1", kind: sweep, stream: sine2, sweeps: [centres, window],
     text: "The paper's best H (centres) is 600, and its best N (window) 300."}
  - {name: "2", kind: sweep, stream: elec, sweeps: [centres, window],
     text: "The paper's best H is 700, and its best N 500."}
  - {name: "3", kind: sweep, stream: noaa, sweeps: [centres, window],
     text: "In the paper the score is level for H above 300, and for all N."}
  - {name: "4", kind: sweep, stream: power-supply, sweeps: [centres, window],
     text: "The paper's best H is 300, and its best N 100."}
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
  - {name: "23", kind: trace, stream: sine1, labels: "uniform:0.2", methods: osnn,
     text: In the paper the learning rate rises after each drift.}
  - {name: "24", kind: trace, stream: sine1-gradual, labels: "uniform:0.2", methods: osnn,
     text: In the paper its peaks are lower than under abrupt drift.}
  - {name: critical-difference-uniform, kind: critical_difference, methods: *compared, where: {group: main, labelling: uniform}}
  - {name: critical-difference-nonuniform, kind: critical_difference, methods: *compared, where: {group: main, labelling: nonuniform}}

published:
  citation: >-
    the supplement to Soares and Minku's “OSNN: An Online Semisupervised Neural Network for Nonstationary Data Streams”
    (IEEE TNNLS 34(9), doi 10.1109/TNNLS.2021.3132584)
  scores: published/osnn_scores.csv
  ranks: published/osnn_ranks.csv
  severity: published/osnn_severity.csv
  readings:
    {ozabag-untuned: ozabag, oaue-untuned: oaue, rcd-untuned: rcd, ddd-untuned: ddd, ddd-article: ddd, dp-untuned: dp}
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
    - {title: OzaBag untuned in Table VII, methods: ozabag-untuned, tables: VII, limit: 2.2}
    - {title: OzaBag untuned in Table VIII, methods: ozabag-untuned, tables: VIII, limit: 2.2}
    - {title: OAUE untuned in Table VII, methods: oaue-untuned, tables: VII, limit: 2.2}
    - {title: OAUE untuned in Table VIII, methods: oaue-untuned, tables: VIII, limit: 2.2}
    - {title: RCD untuned in Table VII, methods: rcd-untuned, tables: VII, limit: 2.5}
    - {title: RCD untuned in Table VIII, methods: rcd-untuned, tables: VIII, limit: 2.5}
    - {title: DDD untuned in Table VII, methods: ddd-untuned, tables: VII, limit: 1.2}
    - {title: DDD untuned in Table VIII, methods: ddd-untuned, tables: VIII, limit: 1.2}
    - {title: DDD (article's range) in Table VII, methods: ddd-article, tables: VII, limit: 1.2}
    - {title: DDD (article's range) in Table VIII, methods: ddd-article, tables: VIII, limit: 1.2}
    - {title: DP untuned in Table VII, methods: dp-untuned, tables: VII, limit: 1.2}
    - {title: DP untuned in Table VIII, methods: dp-untuned, tables: VIII, limit: 1.2}
  reasons:
    - methods: oaue
      reason: >-
        Our search picks windows of 1 to 86 labels, with which OAUE recovers far sooner than the published one. At its
        default window it meets the limit, so the published figures resemble untuned ones.
    - methods: [rcd, dp]
      reason: The published figures resemble these methods at their defaults, which meet the limits.
    - methods: ddd
      reason: It meets the limit at its defaults, and also when tuned over the main article's narrower range.
    - methods: [ozabag, ozabag-untuned]
      reason: No cause is known. HTNB, which has nothing to tune, is nearly as far off on the same single runs.

claims:
  - &first
    claim: OSNN ranks first under nonuniform labels.
    reading: the stated protocol
    test: ranks_first
    method: osnn
    methods: *compared
    where: {group: main, labelling: nonuniform}
    tables: [X, XI, XII]
  - {<<: *first, reading: twins counted once, twins: once}
  - <<: *first
    reading: nominal trees
    stand_ins: &nominal
      {htnb: htnb-nominal, ozabag: ozabag-nominal, oaue: oaue-nominal, rcd: rcd-nominal, ddd: ddd-nominal, dp: dp-nominal}
    tables: nominal
  - <<: *first
    reading: untuned baselines
    stand_ins: &defaults {ozabag: ozabag-untuned, oaue: oaue-untuned, rcd: rcd-untuned, ddd: ddd-untuned, dp: dp-untuned}
    tables: untuned
  - {<<: *first, reading: the article's DDD, stand_ins: {ddd: ddd-article}, tables: untuned}
  - {<<: *first, reading: earliest labels first, where: {labelling: nonuniform-earliest}, tables: earliest-first}
  - &f_score {<<: *first, claim: It does so in F-score too., metric: f_score, tables: XVI}
  - {<<: *f_score, reading: nominal trees, stand_ins: *nominal}
  - &variant
    claim: It beats its supervised variant under nonuniform labels.
    reading: our first reading
    test: beats
    method: osnn
    other: osnn_supervised
    where: {group: main, labelling: nonuniform}
    tables: [IV, V, VI, supervised-readings]
  - {<<: *variant, reading: earliest labels first, where: {labelling: nonuniform-earliest}, tables: earliest-first}
  - {<<: *variant, reading: a variant that updates on labels, other: supervised-on-labels, tables: supervised-readings}
  - {<<: *variant, reading: a variant with a window of labels, other: supervised-label-window, tables: supervised-readings}
  - claim: It loses to that variant under uniform labels.
    test: beats
    method: osnn_supervised
    other: osnn
    where: {group: main, labelling: uniform}
    tables: [I, II, III]
  - &agrawal
    <<: *first
    claim: It leads on Agrawal under uniform labels.
    where: {family: Agrawal, labelling: uniform}
    tables: [VII, VIII]
  - {<<: *agrawal, reading: nominal trees, stand_ins: *nominal, tables: nominal}
  - &regions
    <<: *first
    claim: It leads on Agrawal under nonuniform labels.
    where: {family: Agrawal, labelling: nonuniform}
    tables: [X, XI]
  - {<<: *regions, reading: nominal trees, stand_ins: *nominal, tables: nominal}
  - &visual
    <<: *first
    claim: It leads on the visual streams under uniform labels.
    reading: prequential accuracy
    where: {group: visual, labelling: uniform}
    tables: [XIX, visual]
  - {<<: *visual, reading: plain accuracy, metric: accuracy}
  - {claim: It is robust to H., reading: within 5 points, test: robust, sweep: centres, within: 5, figures: &sweeps [1, 2, 3, 4]}
  - {claim: It is robust to N., reading: within 5 points, test: robust, sweep: window, within: 5, figures: *sweeps}
  - &peaks
    claim: Its learning rate peaks at drifts.
    reading: each stream counted
    test: peaks_at_drifts
    method: osnn
    trace: learning_rate
    where: {drift: [abrupt, gradual], labelling: uniform}
    figures: [23, 24]
  - {<<: *peaks, reading: twins counted once, twins: once}

outline:
  - title: Hyperparameter sensitivity
    number: I
    text: H is the number of centres, and N the length of the window.
    figures: *sweeps
  - title: Prequential accuracy figures
    number: II
    text: >-
      The published curves cannot be read to a figure, so each plot is compared through their means in Tables VII to XII.
      The paper's text names other streams for Figures 14 to 22 than its captions do; we follow the captions.
    figures: [5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  - title: "RQ2: OSNN against its supervised variant"
    number: III
    sections:
      - {title: Uniformly distributed labels, number: A, tables: [I, II, III]}
      - title: Nonuniformly distributed labels
        number: B
        text: >-
          Compare means here, and not single cells: a score hangs on which regions get the labels, and the paper's draw is
          not ours. Its Tables IV and VI disagree with its Tables X and XII on four of OSNN's cells, which we show as printed.
        tables: [IV, V, VI]
  - title: "RQ3: OSNN against the baselines"
    number: IV
    sections:
      - {title: Uniformly distributed labels, number: A, tables: [VII, VIII, IX]}
      - {title: Nonuniformly distributed labels, number: B, tables: [X, XI, XII]}
  - title: F-score, precision and recall
    number: V
    text: >-
      The paper names only Scott-Knott. We use the classical test without blocks, the design that best reproduces its ranks
      from its own means. That counts a stream once for each share of labels, so the verdicts do not rest on these ranks.
    sections:
      - {title: Uniformly distributed labels, number: A, tables: [XIII, XIV, XV]}
      - {title: Nonuniformly distributed labels, number: B, tables: [XVI, XVII, XVIII]}
  - title: Experiments with visual data
    number: VI
    text: Our CIFAR and Rotated MNIST are stand-ins, made by the paper's description, as we do not have its files.
    sections:
      - {title: Uniformly distributed labels, number: A, tables: [XIX, XX, XXI, XXII]}
      - {title: Nonuniformly distributed labels, number: B, tables: [XXIII, XXIV, XXV, XXVI]}
  - {title: Severity of concept drifts, number: VII, tables: [XXVII, XXVIII]}
  - {title: Adaptive learning rate, number: VIII, figures: [23, 24]}
  - title: Baseline hyperparameters
    number: X
    text: Section IX and its Table XXIX list the paper's symbols, and are not regenerated.
    tables: XXX
  - {title: Runtime, number: XI, tables: XXXI}
  - title: Other readings of the baselines
    appendix: true
    text: >-
      The stated protocol tunes the baselines over Table XXX's ranges. We also run them at their defaults, and DDD over the
      narrower range that the main article gives its two rates. Our trees read each category's indicators as numbers,
      which reproduces the published scores. The nominal trees read categories as such, and stand in on Agrawal alone.
    tables: [agreement, limits, untuned, nominal]
  - title: Other readings of the supervised variant and of the labels
    appendix: true
    text: >-
      The paper describes its supervised variant in a sentence. Our first reading keeps a window of N rows and updates at
      every row; the others update only at labelled rows, or keep N labelled rows. Nonuniform labels reveal one k-means
      region after another: at random within the last, or in a second reading its earliest rows.
    tables: [supervised-readings, earliest-first, wilcoxon]
  - title: Ranks and means in accuracy
    appendix: true
    tables: [ranks-uniform, ranks-nonuniform, visual]
    figures: [critical-difference-uniform, critical-difference-nonuniform]
  - title: Our readings where the paper is silent
    appendix: true
    text:
      - >-
        OSNN: the first H rows become centres, with weights of variance 0.01, and class 0 is predicted before any exists.
        Centres move in one pass against the old ones; a region whose classes tie leaves out its labelled terms, and one with
        a zero denominator keeps its centre. A row that coincides with another vertex of the graph takes the mean over those
        vertices. The Hessian is as printed, without lambda. The line search recomputes the pseudo-labels for each candidate,
        and OSNN and its variant halve the step down to the supplement's 1e-8; the article stops at 2^-8, where the search can
        stall. Arithmetic is in float32.
      - >-
        Streams: the generators follow MOA's rules, with balanced classes drawn by a coin, 10% label noise on SEA and two
        irrelevant inputs on Sine. Gradual drift is MOA's sigmoid, of width 400. Categories are one-hot, but Agrawal's
        education and STAGGER's size are ordinal. On Power Supply, day is the hour codes 6 to 17. A stream and its gradual
        form share their concepts; those are the twins that one reading counts once.
      - >-
        Protocol: each class gets its share of the nonuniform labels. Tuning trials are judged on all labels, hidden ones too.
        Real streams tune on their first 10% and are scored on the rest. RCD follows MOA, DDD follows Garrido's MOA version,
        and DP follows its authors' program.
