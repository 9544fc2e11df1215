# DQN, with counterfactual replay and directed exploration.
defaults:
  - /common/deep@_here_
  - _self_
  - override /exploration@_global_.exploration: experiments
_target_: autrl_bench.plugins.rl.dqn.DQN
activation: relu        # or tanh
learning_rate: 0.002    # Adam's
batch_size: 128         # transitions in an update
replay: true            # train on all experience, relabelled; false: a buffer that each new automaton empties
counterfactual: true    # replay each step from every automaton state, not only the real one
buffer_size: 100000     # without replay: transitions kept
updates_per_round: 100  # gradient steps after each round, and after each new automaton
updates_per_step: 0.1   # more in long rounds: at least this many for each environment step
target_interval: 10     # gradient steps between copies to the target network
