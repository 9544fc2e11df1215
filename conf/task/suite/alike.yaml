# @package _global_
# A maze seen by its walls or felt by bumping, or a corridor of like cells with a key.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.alike.alike
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
