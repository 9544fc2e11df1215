# @package _global_
# Visits in order to moving discs, seen as 12 to 52 floats. Odd instances are steered by real numbers.
budget: 40000
task:
  _target_: autrl_bench.plugins.tasks.suite.drift.Drift
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
