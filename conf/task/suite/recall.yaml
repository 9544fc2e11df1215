# @package _global_
# A delay, register, tally, table, stack or queue, among fields of noise.
budget: 10000
task:
  _target_: autrl_bench.plugins.tasks.suite.recall.Recall
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
