# @package _global_
# Four posts in a partial order, and then the exit.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.chores.chores
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
