# @package _global_
# A learned counter beside DFA learners and an LSTM: on the counts trained on, and on larger ones.
defaults:
  - override /task: count_match

budget: 10000
held_out:
  counts_to_200: {max_count: 200}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +method: recurrent_ppo_short,sat,local_search,rpni,defaults
      task.max_count: 2,8,40
      seed: range(100,105)
