# Tabular Q-learning, with replay and directed exploration.
defaults:
  - _self_
  - override /exploration@_global_.exploration: experiments
_target_: autrl_bench.plugins.rl.q_learning.QLearning
replay: true              # replay all experience until the values settle: planning on a learned model
counterfactual: true      # replay each step from every automaton state, not only the real one
learning_rate: 0.2        # without replay
initial_value: 0.1        # without replay, or without directed exploration: the value of an untried action
episodes_per_round: null  # null: short rounds, cut at a misprediction
