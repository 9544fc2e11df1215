# @package _global_
# A reward machine of three to five states that never ends, with several amounts.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.machine.machine
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
