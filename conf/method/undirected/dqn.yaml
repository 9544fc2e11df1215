# @package _global_
# DQN with any learner: ε-greedy, and trained only on the steps as they were taken.
defaults:
  - override /rl: dqn
  - override /exploration: epsilon_decay

rl:
  counterfactual: false
exploration:
  epsilon: 0.2
  decay_steps: 10000  # it starts at random, as a blank table does by its ties
