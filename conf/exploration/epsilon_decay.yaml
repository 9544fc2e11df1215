# ε-greedy that begins at random, as is usual for DQN.
defaults:
  - epsilon
  - _self_
decay_steps: 20000
