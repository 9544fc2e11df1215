# @package _global_
# One of several signs, seen on a detour, names the exit that pays.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.cues.cues
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
