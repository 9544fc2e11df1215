# @package _global_
# A learned automaton and plain Q-learning: neither replay nor directed exploration.
defaults:
  - override /exploration: epsilon

label: model_free
rl:
  replay: false
