# @package _global_
# Switches that latch or toggle, and doors that open on some of their settings.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.switches.switches
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
