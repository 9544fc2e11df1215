seed: 0
budget: 600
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
  _target_: autrl_bench.plugins.tasks.grid.GridTask
  map: ASB
  horizon: 12
  start: S
  posts:
  - A
  - B
  edges: []
  reward_machine: null
  reward_machine_copy: null
  legend: null
  doors: null
  sees: cell
  fatal: ''
  cell_rewards: null
  step_cost: 0.0
  slip: 0.0
  unpaid: 0.0
  actions:
  - left
  - right
  coordinates: row_column
  _name_: grid
learner:
  max_states: 16
  work_limit: 0.2
  objective: edges
  error_cost: 1.0
  _target_: autrl_bench.plugins.learners.mdl.MdlLearner
  max_product: 48
  counters: true
  work_per_step: 0.0002
  _name_: mdl
rl:
  layers:
  - 16
  activation: relu
  adam_epsilon: 1.0e-05
  amsgrad: false
  gamma: 0.95
  frames: 0
  shaping: false
  keep_network: true
  device: cpu
  threads: 1
  _target_: autrl_bench.plugins.rl.dqn.DQN
  learning_rate: 0.002
  batch_size: 128
  replay: true
  counterfactual: true
  buffer_size: 100000
  exploration: directed
  detour_share: 0.6
  shortcuts: true
  without: []
  epsilon: 0.1
  epsilon_steps: 20000
  updates_per_round: 100
  updates_per_step: 0.1
  target_interval: 10
  _name_: dqn
alphabet:
  _target_: autrl_bench.plugins.alphabets.auto.auto
  cells: 16
  max_cells: 256
  _name_: auto
