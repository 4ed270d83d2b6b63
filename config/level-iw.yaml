# The LEVEL_IW paper: what is run, the reason for each miss, the claims, and the outline of the report.
name: level-iw
title: "LEVEL_IW regenerated: learning when only the first batch is labelled"
notes:
  - >-
    The published figures are those of LEVEL_IW with its importance weights switched off, so that form is the one
    regenerated. Sigma and k are set per stream with hindsight, as in the paper, so the scores are upper bounds.
seed: 1
replicates: 100  # Only the readings of keystroke have so many.

streams:  # Grouped by the paper's Table I: whether the classes overlap.
  - {name: 1CDT, group: no overlap}
  - {name: 1CHT, group: no overlap}
  - {name: 1CSurr, group: overlap}
  - {name: 2CDT, group: overlap}
  - {name: 2CHT, group: overlap}
  - {name: 4CE1CF, group: no overlap}
  - {name: 4CR, group: no overlap}
  - {name: 4CRE-V2, group: overlap}
  - {name: 5CVT, group: overlap}
  - {name: FG_2C_2D, group: no overlap}
  - {name: GEARS_2C_2D, group: no overlap}
  - {name: MG_2C_2D, group: overlap}
  - {name: UG_2C_2D, group: overlap}
  - {name: UG_2C_3D, group: overlap}
  - {name: UG_2C_5D, group: overlap}
  - {name: keystroke, group: unknown}
omit_unavailable: [UG_2C_5D]

labels: [initial]

methods:
  - name: level_iw
    replicates: 8
    per_stream: &sigmas
      1CDT: {params: {sigma: 2}}
      1CHT: {params: {sigma: 2}}
      1CSurr: {params: {sigma: 1}}
      2CDT: {params: {sigma: 0.2}}
      2CHT: {params: {sigma: 1}}
      4CE1CF: {params: {sigma: 0.2}}
      4CR: {params: {sigma: 1}}
      4CRE-V2: {params: {sigma: 1}}
      5CVT: {params: {sigma: 1.2}}
      FG_2C_2D: {params: {sigma: 0.2}}
      GEARS_2C_2D: {params: {sigma: 0.2}}
      MG_2C_2D: {params: {sigma: 1.2}}
      UG_2C_2D: {params: {sigma: 1}}
      UG_2C_3D: {params: {sigma: 2}}
      UG_2C_5D: {params: {sigma: 1.5}}
      keystroke: {params: {sigma: 1}}
  - name: level_iw-described
    title: LEVEL_IW (weighted)
    method: level_iw
    params: {flattening: 1, ulsif_folds: 5}
    per_stream: *sigmas
    replicates: 1
  - name: compose
    replicates: 8
    per_stream: &clusters
      1CDT: {params: {k: 2}}
      1CHT: {params: {k: 2}}
      1CSurr: {params: {k: 5}}
      2CDT: {params: {k: 2}}
      2CHT: {params: {k: 2}}
      4CE1CF: {params: {k: 5}}
      4CR: {params: {k: 4}}
      4CRE-V2: {params: {k: 4}}
      5CVT: {params: {k: 5}}
      FG_2C_2D: {params: {k: 4}}
      GEARS_2C_2D: {params: {k: 2}}
      MG_2C_2D: {params: {k: 4}}
      UG_2C_2D: {params: {k: 2}}
      UG_2C_3D: {params: {k: 2}}
      UG_2C_5D: {params: {k: 2}}
      keystroke: {params: {k: 10}}
  - {name: fast_compose, replicates: 8, per_stream: *clusters}
  - name: scargc
    replicates: 8
    per_stream:
      1CSurr: &four {params: {k: 4}}
      FG_2C_2D: *four
      MG_2C_2D: *four
      keystroke: {params: {k: 12, pool: 150}}
  - name: scargc-own  # Under its authors' protocol, so it is not ranked with the rest.
    title: SCARGC (own protocol)
    method: scargc
    labels: "initial:50"
    batch: 300
    replicates: 8
    ranked: false
    per_stream:
      1CSurr: *four
      FG_2C_2D: *four
      MG_2C_2D: *four
      keystroke: {params: {k: 12, pool: 150}, labels: "initial:150", batch: 150}
  - {name: mclassification, replicates: 1}
  - {name: apt, replicates: 1}
  - {name: frozen, replicates: 1}
  # Keystroke's features differ in scale and have outliers. Its scores hang on the k-means start, so they get many runs.
  - &keystroke
    name: compose-common
    title: COMPOSE (common reading)
    method: compose
    params: {k: 10}
    streams: keystroke
    ranked: false
  - <<: *keystroke
    name: compose-standardised
    title: COMPOSE (other reading)
    params: {k: 10, standardise: true, start_from: uniform, starts: 1, components: 1}
  - &scargc {<<: *keystroke, name: scargc-common, title: SCARGC (k = 12), method: scargc, params: {k: 12, pool: 150}}
  - {<<: *scargc, name: scargc-standardised, title: "SCARGC (k = 12, standardised)", params: {k: 12, pool: 150, standardise: true}}
  - {<<: *scargc, name: scargc-defaults, title: SCARGC (defaults), params: {}, replicates: 1}
  - {<<: *scargc, name: scargc-both, title: "SCARGC (defaults, standardised)", params: {standardise: true}, replicates: 1}

sweeps:
  - name: k
    method: compose
    parameter: k
    replicates: 8
    per_stream:
      1CDT: [2, 3]
      1CHT: [2, 3]
      1CSurr: [4, 5, 6]
      2CDT: [2, 3]
      2CHT: [2, 3]
      4CE1CF: [4, 5, 6]
      4CR: [3, 4, 5]
      4CRE-V2: [3, 4, 5]
      FG_2C_2D: [3, 4, 5]
      GEARS_2C_2D: [2, 3]
      MG_2C_2D: [3, 4, 5]
      UG_2C_2D: [2, 3]
      UG_2C_3D: [2, 3]
      UG_2C_5D: [2, 3]
      keystroke: [9, 10, 11]
  - name: sigma
    method: level_iw
    parameter: sigma
    replicates: 8
    per_stream:
      1CDT: [0.2, 1, 2]
      1CHT: [0.2, 1, 2]
      1CSurr: [1, 1.5, 2]
      2CDT: [0.2, 0.5, 1]
      2CHT: [0.2, 0.5, 1]
      4CE1CF: [0.2, 0.5, 1.5]
      4CR: [0.2, 1, 2]
      4CRE-V2: [0.2, 0.5, 1]
      FG_2C_2D: [0.2, 0.5, 1]
      GEARS_2C_2D: [0.2, 1, 2]
      MG_2C_2D: [0.2, 0.5, 1.2]
      UG_2C_2D: [0.2, 0.5, 1]
      UG_2C_3D: [0.1, 1, 2]
      UG_2C_5D: [0.5, 1, 1.5]
      keystroke: [0.5, 1, 2]
  - {name: nine-sigmas, method: level_iw, parameter: sigma, values: [0.01, 0.1, 0.2, 0.5, 1, 1.2, 1.5, 2, 5], replicates: 1}
  - &tenfold {name: tenfold, method: level_iw, parameter: sigma, values: [0.2, 0.5, 1, 1.2, 1.5, 2], replicates: 1}
  - {<<: *tenfold, name: tenfold-weighted, method: level_iw-described}

ranking:
  metrics: [accuracy]
  sets: [{name: all, by: [group]}]

tables:
  - name: I
    kind: streams
    text: >-
      The paper's Table I has the same classes, features, rows and batches, but for 5CVT, which it gives 40,000 rows
      where the public file has 24,000. The groups are its column on class overlap.
  - {name: II, kind: scores, methods: [compose, level_iw], metric: &published accuracy_with_first_batch, spread: range}
  - {name: III, kind: sweep, sweeps: k, metric: *published, spread: range}
  - name: IV
    kind: sweep
    sweeps: sigma
    metric: *published
    spread: range
    text: >-
      The paper chose these three sigmas for each stream as those at which LEVEL_IW did best, so they understate its
      sensitivity. Part of the steadiness is failure: on 2CDT, 2CHT and 4CRE-V2 it is near chance at every sigma.
  - {name: nine-sigmas, kind: sweep, sweeps: nine-sigmas, metric: accuracy}
  - {name: weighted-sigmas, kind: sweep, sweeps: tenfold-weighted, metric: accuracy}
  - name: keystroke-readings
    kind: scores
    methods: [compose-common, compose-standardised, scargc-common, scargc-standardised, scargc-defaults, scargc-both]
    where: {stream: keystroke}
    metric: *published
    spread: range
  - name: all-methods
    kind: scores
    methods: [level_iw, level_iw-described, compose, fast_compose, scargc, mclassification, apt, frozen]
    metric: accuracy
    spread: replicates
  - name: scargc-own
    kind: scores
    caption: SCARGC under its authors' protocol, against the runs published with Ferreira's AMANDA.
    methods: scargc-own
    metric: accuracy
    spread: range
  - {name: ranks, kind: ranks}
  - {name: speed, kind: speed, methods: [level_iw, level_iw-described, compose, fast_compose, scargc, mclassification, apt]}

figures:
  - {name: "2", kind: snapshots, stream: 1CSurr, text: "As in the paper, one class goes round the other and then crosses it."}
  - name: "3"
    kind: steps
    stream: 1CSurr
    sweeps: [k, sigma]
    text: As in the paper, both methods fall when the classes cross, at about step 80.
  - {name: "4", kind: snapshots, stream: UG_2C_2D, text: "As in the paper, the two classes circle each other."}
  - name: "5"
    kind: steps
    stream: UG_2C_2D
    sweeps: [k, sigma]
    text: As in the paper, COMPOSE with k = 2 recovers from the overlap after step 60, and LEVEL_IW does not.
  - name: "6"
    kind: steps
    stream: keystroke
    sweeps: [k, sigma]
    text: The paper's sensitivity of COMPOSE does not appear, as our COMPOSE fails here at all three k.
  - {name: animation-1CSurr, kind: animation, stream: 1CSurr, methods: [level_iw, compose]}
  - {name: animation-UG_2C_2D, kind: animation, stream: UG_2C_2D, methods: [level_iw, compose]}
  - name: critical-difference
    kind: critical_difference
    methods: [level_iw, level_iw-described, compose, fast_compose, scargc, mclassification, frozen]
    metric: accuracy

published:
  citation: >-
    Umer, Frederickson and Polikar's “LEVEL_IW: Learning Extreme Verification Latency with Importance Weighting”
  scores: published/level_iw_scores.csv
  average: median
  reasons:
    - methods: compose
      where: {stream: 1CSurr}
      reason: The classes cross, and how a run comes out of that hangs on its k-means starts.
    - methods: compose
      where: {stream: 5CVT}
      reason: The paper does not give its k, and its stream has 40,000 rows to the public file's 24,000.
    - methods: compose
      where: {stream: keystroke}
      reason: >-
        Keystroke's features differ in scale and have outliers. With standardised features and another start, the
        published score at k = 10 lies within the range of 100 runs, 35.8 to 89.1 (see the appendix on keystroke). So this
        miss is no evidence against the paper.
    - methods: compose
      where: {stream: [4CE1CF, 4CR, 4CRE-V2]}
      tables: III
      settings: [3, 4]
      reason: >-
        There are fewer clusters than classes, so some class must be lost. The score depends on which and when, and the
        paper gives no rule for that case.
    - methods: compose
      where: {stream: [2CDT, 2CHT, FG_2C_2D, UG_2C_2D]}
      tables: III
      settings: 3
      reason: >-
        With a wrong k the score depends on when the classes swap, which varies widely between runs. The published
        score is within our range, but for 2CDT's, which is 1.0 below it.
    - methods: scargc-own
      where: {stream: keystroke}
      reason: >-
        The score hangs on the random k-means start, and none of our eight runs reached it. Under the common protocol,
        the range of 100 runs does.
    - methods: scargc-own
      where: {stream: [4CE1CF, 4CRE-V2, GEARS_2C_2D]}
      reason: The number of clusters in the published runs is not known. We use one for each class.

claims:
  - &relative
    claim: LEVEL_IW is less sensitive to sigma than COMPOSE is to k.
    reading: sigma from 0.2 to 2
    test: less_sensitive
    sweep: tenfold
    other: k
    metric: accuracy
    tables: [III, nine-sigmas]
    text: Tenfold is the widest range that the paper claims. COMPOSE's k is moved by one from its best value.
  - <<: *relative
    reading: Table IV's sigmas (a circular test)
    sweep: sigma
    tables: [III, IV]
    text: The paper chose those sigmas as the ones that did best, so this reading could hardly fail.
  - &absolute
    claim: LEVEL_IW is robust to sigma.
    reading: within 5 points from 0.2 to 2
    test: robust
    sweep: tenfold
    within: 5
    metric: accuracy
    tables: nine-sigmas
    text: >-
      The limit is ours, and is the one that the OSNN study holds OSNN to. So LEVEL_IW is shown to be robust only
      relative to COMPOSE.
  - {<<: *absolute, reading: within 5 points over Table IV's sigmas, sweep: sigma, tables: IV, text: null}
  - claim: COMPOSE, at its best k, wins where the classes overlap.
    test: beats
    method: compose
    other: level_iw
    metric: accuracy
    where: {group: overlap}
    tables: [II, all-methods]
  - <<: *relative
    claim: LEVEL_IW is still the less sensitive over all nine sigmas that the paper tried.
    reading: sigma from 0.01 to 5
    ours: true
    sweep: nine-sigmas
    text: null
  - claim: Importance weighting helps.
    reading: each form at its own best sigma from 0.2 to 2
    ours: true
    test: better_at_best
    sweep: tenfold-weighted
    other: tenfold
    metric: accuracy
    tables: [nine-sigmas, weighted-sigmas]

outline:
  - title: Experimental setup and accuracy
    number: IV-A
    text: >-
      Tables II to IV score the labelled first batch and drop a short last one, as the paper's decimals show that it
      does. LEVEL_IW scores 100 on that batch by construction, so the verdicts start at the second. A pass mark is 0.3
      points for COMPOSE in Table II, 2 in Table III, and 1 for LEVEL_IW (2 on keystroke at sigma 0.5). Some are looser:
      where LEVEL_IW is chaotic the published score must lie within 1.5 of our range, and where it collapses ours need
      only be below 60 (2CDT and 2CHT) or 40 (5CVT). Cells of COMPOSE that hang on a swap of classes have no mark.
      Figure 1 is a sketch, and is not regenerated.
    tables: [I, II]
    figures: ["2", "3", "4", "5", "6"]
  - title: Parameter sensitivity
    number: IV-B
    tables: [III, IV]
  - title: Wider ranges of sigma, and importance weights
    appendix: true
    text: >-
      The paper tried nine sigmas and printed three. Here are all nine, in one run each, and then six with importance
      weights switched on, as the paper describes the method (flattening 1, with weights from 5-fold uLSIF).
    tables: [nine-sigmas, weighted-sigmas]
  - title: Keystroke
    appendix: true
    text: >-
      The paper has 87.2 for COMPOSE. Our other reading standardises the features, starts k-means once from uniformly
      drawn rows, and fits one mixture component. We found it by trying alternatives on this stream, so it is not
      ranked. Each random reading has 100 runs.
    tables: keystroke-readings
  - title: The related methods
    appendix: true
    text: >-
      The paper discusses SCARGC, MClassification and APT without running them. SCARGC's number of clusters is set per
      stream; the other two have one setting, and have not been checked against published scores. APT follows only
      this paper's summary of it. Frozen never learns after the first batch.
    tables: [all-methods, ranks, scargc-own]
    figures: critical-difference
  - title: Our readings, and slips in the paper
    appendix: true
    text:
      - >-
        LEVEL_IW standardises both batches together at each step, draws 200 centres from the new batch, has lambda 0.1,
        and does not clip its coefficients. The paper states none of this; they are the choices that reproduce its
        tables. A class that dies out returns only if a true label revives it. That affects 2CDT, 2CHT and 5CVT, where
        the method collapses anyway.
      - >-
        COMPOSE takes the best of 5 k-means starts, where Dyer's program has one. If a cluster gets no label after 100
        tries, k is lowered for that step only. Core supports are the 40% of each class nearest to a mixture of 3
        components, from the new batch only; Dyer's 10 components and reuse of old supports lag behind the drift.
      - >-
        Table IV lists sigma 0.5 twice for UG_2C_5D, and we read the second as 1. In Table III the best k for 4CE1CF is
        6, not the 5 that it calls optimal. The text calls sigma 0.5 optimal for UG_2C_2D, where Table IV's best is 1.
