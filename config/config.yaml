# The demo: generated streams only, so it needs no download. README.md in this folder explains every key.
name: demo
title: "Demo: drifting streams with scarce, late or vanished labels"
seed: 1
replicates: 2

# A stream is one piece of evidence, however long it is. So ten short ones decide more than four long ones.
streams:
  - {name: sine1, rows: &rows 6000}
  - {name: sine2, rows: *rows}
  - {name: sea1-gradual, rows: *rows}
  - {name: stagger1, rows: *rows}
  - {name: agrawal1, rows: *rows}
  - {name: led, rows: *rows}
  - {name: hyperplane, rows: *rows}
  - {name: rbf, rows: *rows}
  - name: orbit  # Three classes circle the origin.
    steps: 20
    batch: 300
    clusters:
      - {label: a, path: [[4, 0]], turns: 0.5}
      - {label: b, path: [[-2, 3.5]], turns: 0.5}
      - {label: c, path: [[-2, -3.5]], turns: 0.5}
  - name: split  # One class parts to let the other through.
    steps: 20
    batch: 300
    clusters:
      - {label: parting, path: [[0, 0], [0, 5], [0, 5]], share: 0.5}
      - {label: parting, path: [[0, 0], [0, -5], [0, -5]], share: 0.5}
      - {label: passing, path: [[-7, 0], [-4, 0], [7, 0]]}

labels: ["uniform:0.1", "uniform:0.1+delay:300", "initial:300"]

methods:
  - relay
  - {name: osnn, params: {centres: 30, window: 300, update_every: 5, keep_trace: true}}
  - level_iw
  - no_change  # A floor.

ranking: {metrics: [accuracy]}

# Without this list there would be several figures for every stream and labelling.
figures:
  - {name: availability, kind: availability, metric: accuracy}
  - {name: critical-difference, kind: critical_difference, metric: accuracy}
  - {name: prompt-labels, kind: curves, stream: sine1, labels: "uniform:0.1", metric: accuracy}
  - {name: late-labels, kind: curves, stream: sine1, labels: "uniform:0.1+delay:300", metric: accuracy}
  - {name: trace, kind: trace, stream: sine1, labels: "uniform:0.1", methods: osnn}
  - {name: snapshots, kind: snapshots, stream: split}
  - {name: no-more-labels, kind: steps, stream: split, labels: "initial:300"}
  - {name: animation, kind: animation, stream: split, labels: "initial:300"}
