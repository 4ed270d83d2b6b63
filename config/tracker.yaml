# mixture_tracker with its ablation, against other methods that also get one setting.
name: tracker
title: The mixture tracker, on its development streams and on fresh ones
seed: 1
replicates: 3

streams:
  - {name: 1CDT, group: development}
  - {name: 1CHT, group: development}
  - {name: 1CSurr, group: development}
  - {name: 2CDT, group: development}
  - {name: 2CHT, group: development}
  - {name: 4CE1CF, group: development}
  - {name: 4CR, group: development}
  - {name: 4CRE-V2, group: development}
  - {name: 5CVT, group: development}
  - {name: FG_2C_2D, group: development}
  - {name: GEARS_2C_2D, group: development}
  - {name: MG_2C_2D, group: development}
  - {name: UG_2C_2D, group: development}
  - {name: UG_2C_3D, group: development}
  - {name: keystroke, group: development}
  # Fixed before mixture_tracker first ran on them, and unlike the streams that its setting was chosen on.
  - name: twenty-dimensions
    group: fresh
    batch: 250
    clusters:
      - {label: a, path: [[1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
                          [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 0, 0, 0, 0, 0]]}
      - {label: b, path: [[0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
                          [2, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]}
      - {label: c, path: [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
                          [0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]}
  - name: irrelevant-features
    group: fresh
    steps: 60
    irrelevant: 17
    clusters:
      - {label: a, path: [[3, 0, 0], [3, 0, 4]], turns: 0.8}
      - {label: b, path: [[-1.5, 2.6, 0], [-1.5, 2.6, -4]], turns: 0.8}
      - {label: c, path: [[-1.5, -2.6, 0]], turns: 0.8}
  - name: unequal-scales
    group: fresh
    irrelevant: 1
    scales: [0.001, 1, 400, 10000]
    clusters:
      - {label: a, path: [[0, 0, 0], [6, 6, 0], [12, 0, 3]], spread: [1, 0.5, 2]}
      - {label: b, path: [[4, 0, 0], [6, 9, 0], [8, 0, 3]], spread: [0.7, 0.7, 1]}
  - name: changing-shares
    group: fresh
    steps: 50
    batch: 400
    clusters:
      - {label: a, path: [[0, 0], [7, 2]], share: [8, 1, 0.5, 4]}
      - {label: b, path: [[0, 4], [7, 6]], share: [1, 6, 1, 1]}
      - {label: c, path: [[4, 2], [11, 4]], share: [1, 1, 8, 0.5]}
  - name: curved-clusters
    group: fresh
    steps: 60
    batch: 500
    irrelevant: 2
    clusters:
      - {label: a, path: [[0, 0], [5, 3]], spread: [1.5, 0.25], bend: 0.8, spin: 0.25}
      - {label: b, path: [[0, 2], [3, 3]], spread: [1, 0.25], bend: 0.5, spin: 0.25}
  - name: splitting
    group: fresh
    irrelevant: 3
    clusters:
      - {label: a, path: [[0, 0], [-4, 4], [-4, 8]], share: 0.6}
      - {label: a, path: [[0, 0], [4, 4], [4, 8]], share: 0.4}
      - {label: b, path: [[0, -5], [0, -1], [0, 9]]}
  - name: crossing  # Two classes of one shape pass through each other: no method without labels can be sure.
    group: fresh
    clusters:
      - {label: a, path: [[-5, 0], [5, 0]]}
      - {label: b, path: [[5, 0], [-5, 0]]}

labels: [initial]

methods:
  - mixture_tracker
  - level_iw
  - compose
  - scargc
  - {name: frozen, params: {nominal: false}}  # As archived; these streams have no categories.
  - {name: no splitting, method: mixture_tracker, params: {split: false}, ranked: false}
  - {name: fixed shares, method: mixture_tracker, params: {follow_shares: false}, ranked: false}

ranking:
  metrics: [accuracy]
  sets: [{name: all, by: [group]}]
tables:
  - {name: fresh, kind: scores, metric: accuracy, where: {group: fresh}}
  - {name: development, kind: scores, metric: accuracy_with_first_batch, where: {group: development},
     methods: [mixture_tracker, level_iw, compose, scargc, no splitting, fixed shares]}
  - {name: ranks, kind: ranks}
figures:
  - {name: curved, kind: snapshots, stream: curved-clusters}
  - {name: crossing, kind: animation, stream: crossing, methods: [mixture_tracker, compose]}
  - {name: shares, kind: steps, stream: changing-shares}
