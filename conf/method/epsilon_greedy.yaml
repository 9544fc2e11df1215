# @package _global_
# Random actions in place of directed exploration.
defaults:
  - override /exploration: epsilon

label: epsilon_greedy
rl:
  initial_value: 1.0  # with replay, the best of 0.01, 0.1 and 1
