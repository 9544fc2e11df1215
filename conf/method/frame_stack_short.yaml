# @package _global_
# Frame stacking with rounds of 128 steps, for small budgets. It was tuned on the suite.
defaults:
  - override /learner: none
  - override /rl: frame_stack

label: frame_stack_short
rl:
  n_steps: 16
  ent_coef: 0.01
  gae_lambda: 0.8
