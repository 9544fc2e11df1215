seed: 0
budget: 5000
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
  _target_: autrl_bench.plugins.tasks.counting.CountMatch
  max_count: 3
  eval_max_count: null
  _name_: count_match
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
  _target_: autrl_bench.plugins.rl.q_learning.QLearning
  replay: true
  counterfactual: true
  exploration: directed
  detour_share: 0.6
  shortcuts: true
  without: []
  epsilon: 0.1
  learning_rate: 0.2
  initial_value: 0.1
  episodes_per_round: null
  _name_: q_learning
alphabet:
  _target_: autrl_bench.plugins.alphabets.auto.auto
  cells: 16
  max_cells: 256
  _name_: auto
