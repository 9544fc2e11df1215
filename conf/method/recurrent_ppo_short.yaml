# @package _global_
# Recurrent-PPO with rounds of 128 steps, for small budgets. It was tuned on the suite.
defaults:
  - override /learner: none
  - override /rl: recurrent_ppo

label: recurrent_ppo_short
rl:
  n_envs: 4
  n_steps: 32
  n_minibatches: 1
  learning_rate: 0.003
  ent_coef: 0.003
