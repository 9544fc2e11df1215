# @package _global_
# Q-learning with any learner: ε-greedy, with no optimism and no planning.
defaults:
  - override /rl: q_learning

rl:
  replay: false
  exploration: epsilon
  epsilon: 0.2
  initial_value: 0.0
