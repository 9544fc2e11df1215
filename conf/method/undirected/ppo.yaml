# @package _global_
# PPO with any learner, without the shaping that the other two agents lack.
defaults:
  - override /rl: ppo

rl:
  shaping: false
