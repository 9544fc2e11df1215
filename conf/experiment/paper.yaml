# @package _global_
# The poster's algorithm: MILP, state-action letters, plain ε-greedy Q-learning.
# docs/learners.md says how its numbers were tuned.
defaults:
  - override /learner: milp
  - override /rl: q_learning
  - override /exploration: epsilon
  - override /alphabet: state_action

learner:
  work_limit: 0.3
  error_cost: 0.28
rl:
  replay: false
  episodes_per_round: 10
  learning_rate: 0.1
  initial_value: 0.01
exploration:
  epsilon: 0.2
relearn:
  predict: rewards
  step_rewards: false
  trigger: poor_return
  poor_share: 0.3
