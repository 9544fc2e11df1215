# Exponential traces of the fields, actions and payments, for a deep agent. No learner runs.
defaults:
  - _self_
  - override /learner@_global_.learner: none
_target_: autrl_bench.plugins.memory.trace.TraceKind
decays: [0.5, 0.9, 0.99]  # each keeps this share of itself at every step
