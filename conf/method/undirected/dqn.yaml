# @package _global_
# DQN with any learner: ε-greedy, and trained only on the steps as they were taken.
defaults:
  - override /rl: dqn

rl:
  counterfactual: false
  exploration: epsilon
  epsilon: 0.2
  epsilon_steps: 10000  # it starts at random, as a blank table does by its ties
