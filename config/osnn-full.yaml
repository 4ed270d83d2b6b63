# The OSNN paper at full size, for a cluster: its full search ranges, exact updates throughout, 30 replicates.
extends: osnn.yaml
name: osnn-full
title: OSNN regenerated at full size
notes:
  - We could not consult the authors' code, so any of our readings, which an appendix lists, may cause a difference.
  - The verdicts and figures are this study's. The remarks that follow them were written of the smaller one, osnn.yaml.
replicates: 30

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
    minutes: 1440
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
    params: {keep_trace: true, smallest_step: 1.0e-8}
    minutes: 2880
    tune:
      <<: &supervised
        centres: {integer: [1, 1000]}
        window: {integer: [1, 1000]}
        alpha: {uniform: [0, 1]}
        beta: {exponential: 1}
      unlabelled_weight: {uniform: [0, 1]}
      gamma: {exponential: 2}
  - {name: osnn_supervised, minutes: 1440, tune: *supervised}
  - &reading
    name: supervised-on-labels
    title: Supervised (updates on labels)
    method: osnn_supervised
    params: {update_on: labels}
    minutes: 1440
    tune: *supervised
    ranked: false
  - {<<: *reading, name: supervised-label-window, title: Supervised (window of labels), params: {window_of: labels}}
  - &nominal
    name: htnb-nominal
    title: HTNB nominal
    method: htnb
    params: {nominal: true}
    streams: [agrawal1, agrawal2, agrawal3, agrawal4, agrawal1-gradual, agrawal2-gradual, agrawal3-gradual, agrawal4-gradual]
    ranked: false
  - {<<: *nominal, name: ozabag-nominal, title: OzaBag nominal, method: ozabag, tune: *ozabag}
  - {<<: *nominal, name: oaue-nominal, title: OAUE nominal, method: oaue, tune: *oaue}
  - {<<: *nominal, name: rcd-nominal, title: RCD nominal, method: rcd, tune: *rcd, minutes: 1440}
  - {<<: *nominal, name: ddd-nominal, title: DDD nominal, method: ddd, tune: *ddd}
  - {<<: *nominal, name: dp-nominal, title: DP nominal, method: dp, tune: *dp}
  - &untuned {name: ozabag-untuned, title: OzaBag untuned, method: ozabag, params: *numbers, ranked: false}
  - {<<: *untuned, name: oaue-untuned, title: OAUE untuned, method: oaue}
  - {<<: *untuned, name: rcd-untuned, title: RCD untuned, method: rcd, minutes: 1440}
  - {<<: *untuned, name: ddd-untuned, title: DDD untuned, method: ddd}
  - {<<: *untuned, name: dp-untuned, title: DP untuned, method: dp}
  - <<: *untuned
    name: ddd-article
    title: DDD (article's range)
    method: ddd
    tune: {<<: *ddd, low_diversity_rate: {uniform: [0.0005, 0.5]}, high_diversity_rate: {uniform: [0.0005, 0.5]}}

extra_runs:
  - labels: ["nonuniform-earliest:0.05", "nonuniform-earliest:0.1", "nonuniform-earliest:0.2"]

sweeps:
  - &sweep
    name: centres
    method: osnn
    parameter: centres
    values: [50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
    streams: [sine2, elec, noaa, power-supply]
    labels: "nonuniform:0.2"
  - {<<: *sweep, name: window, parameter: window}

published: {reasons: []}  # Those of osnn.yaml explain its own scores.
