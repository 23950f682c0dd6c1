# TE-PINN's ablations over three seeds and the sweep of its weights, each with a fifth of the shipped model's samples.
extends: soil-daily
name: soil-ablations
schedule.epochs: 2
future_errors: []
scoring.baselines: {}
variants:
  no free energy: {network.weights: [0, 0.05, 0.45]}
  no heat or surface: {network.weights: [0.5, 0, 0]}
  plain LSTM: {network.weights: [0, 0, 0], network.latent: 0}
seeds: [1, 2]
sweep:
  network.weights: [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
