# The observations and actions of the last few steps. No learner runs unless one is named.
defaults:
  - _self_
  - override /learner@_global_.learner: none
_target_: autrl_bench.plugins.memory.window.WindowKind
length: 2  # steps before the current observation
