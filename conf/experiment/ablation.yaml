# @package _global_
# Learners by agents. No agent directs its exploration, plans on a model or shapes its rewards.
budget: 30000
stop_when_solved: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      learner: sat,milp,rpni
      +method: undirected/q_learning,undirected/dqn,undirected/ppo
      task: key_door,key_door_stochastic,count_match
      seed: range(100,105)
