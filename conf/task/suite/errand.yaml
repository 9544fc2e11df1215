# @package _global_
# Three to five visits in order, in a maze that may have a harmful cell and slips.
budget: 50000
task:
  _target_: autrl_bench.plugins.tasks.suite.errand.errand
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
