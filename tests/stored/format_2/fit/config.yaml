learner:
  _target_: autrl_bench.plugins.learners.sat.SatLearner
  warm_start: true
  work_limit: 60.0
  max_states: null
  objective: states
  error_cost: null
  _name_: sat
traces: train.txt
test: test.txt
format: auto
separator: auto
alike_letters: refuse
positive: null
unlabelled: null
min_class_share: 0.15
picture: true
columns:
  trace: auto
  event: auto
  id: auto
  order: auto
  label: auto
