# Directed exploration, and on large maps experiments that find which places matter.
defaults:
  - directed
  - _self_
_target_: autrl_bench.plugins.exploration.directed.WithExperiments
