seed: 0
budget: 100
gamma: 0.95
solved_score: 0.96
stop_when_solved: true
eval_spacing: 1.1
label: null
animation: false
stale: stop
checkpoint_seconds: 60
objective: steps
held_out: {}
relearn:
  predict: outcomes
  trigger: misprediction
  poor_share: 0.8
  window: 20
  back_off: true
  step_rewards: true
wandb:
  mode: disabled
  project: autrl_bench
  entity: null
  group: null
task:
  _target_: autrl_bench.plugins.tasks.gym.GymTask
  id: CartPole-v1
  kwargs: null
  wrappers: []
  horizon: 30
  optimal_return: null
  floor_return: 0.0
  success_return: null
  _name_: gym
learner:
  max_states: 16
  work_limit: 0.2
  objective: edges
  error_cost: 1.0
  _target_: autrl_bench.plugins.learners.baselines.NoLearner
  _name_: none
rl:
  layers:
  - 8
  activation: relu
  adam_epsilon: 1.0e-05
  amsgrad: false
  gamma: 0.95
  frames: 0
  shaping: true
  keep_network: true
  device: cpu
  threads: 1
  _target_: autrl_bench.plugins.rl.ppo.PPO
  learning_rate: 0.002
  momentum: 0.5
  n_envs: 2
  n_steps: 10
  n_minibatches: 1
  batch_size: 20
  n_epochs: 1
  gae_lambda: 0.95
  clip_range: 0.6
  ent_coef: 0.003
  target_kl: null
  normalize_advantage: false
  zero_critic: true
  bootstrap: true
  allow_automaton: true
  _name_: ppo
alphabet:
  _target_: autrl_bench.plugins.alphabets.auto.auto
  cells: 16
  max_cells: 256
  _name_: auto
