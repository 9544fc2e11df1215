# @package _global_
# Visits in order on a layout that is new in each episode, seen as coordinates or as planes.
budget: 40000
task:
  _target_: autrl_bench.plugins.tasks.suite.layouts.Layouts
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
