# Which of a few observations have been seen. No learner runs unless one is named.
defaults:
  - _self_
  - override /learner@_global_.learner: none
_target_: my_plugins.memory.MyMemory
last: 3  # it watches this many observations, those with the highest numbers
