# @package _global_
# A path with no step to spare, and then a choice that was shown first.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.deadline.deadline
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
