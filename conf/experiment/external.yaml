# @package _global_
# Other people's environments, from POPGym and MiniGrid. Needs the extra `external`.
budget: 20000
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +method: defaults,no_automaton,recurrent_ppo_short,frame_stack_short,frame_stack
      task: >-
        external/repeat_first,external/repeat_first_medium,external/repeat_first_hard,
        external/repeat_previous,external/count_recall,external/autoencode,
        external/higher_lower,external/multiarmed_bandit,external/mine_sweeper,
        external/battleship,external/concentration,external/memory,
        external/door_key,external/red_blue_doors
      seed: range(100,105)
