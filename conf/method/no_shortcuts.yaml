# @package _global_
# Directed exploration without its tests for edges that the automaton may be missing.
label: no_shortcuts
exploration:
  shortcuts: false
