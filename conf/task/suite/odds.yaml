# @package _global_
# A bandit whose good arm goes by a hidden automaton on pulls and wins.
budget: 20000
task:
  _target_: autrl_bench.plugins.tasks.suite.odds.odds
  instance: 0  # below 1000 for tuning; 1000 to 1007 are the test
  version: 1
