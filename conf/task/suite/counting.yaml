# @package _global_
# One or two counts, with idle steps between the events and perhaps an offset.
budget: 30000
task:
  _target_: autrl_bench.plugins.tasks.suite.counting.counting
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
