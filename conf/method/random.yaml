# @package _global_
# A baseline: uniformly random actions.
defaults:
  - override /learner: none
  - override /rl: random

label: random
