# @package _global_
# Q-learning with any learner: ε-greedy, with no optimism and no planning.
defaults:
  - override /rl: q_learning
  - override /exploration: epsilon

rl:
  replay: false
  initial_value: 0.0
exploration:
  epsilon: 0.2
