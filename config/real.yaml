# A short study on real data: untuned OSNN against HTNB, beside the OSNN paper's Table IX.
name: real
title: OSNN and HTNB on three real streams
seed: 1
replicates: 3

streams:
  - {name: elec, score_from: 0.1}
  - {name: noaa, score_from: 0.1}
  - {name: power-supply, score_from: 0.1}

labels: ["uniform:0.05", "uniform:0.1", "uniform:0.2"]
methods: [osnn, htnb, majority, no_change]

published:
  citation: Soares and Minku, supplement to IEEE TNNLS 34(9), doi 10.1109/TNNLS.2021.3132584
  scores: published/osnn_scores.csv
