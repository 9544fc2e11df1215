# @package _global_
# The suite's test instances, for any method. To tune, give 'task.instance=range(0,8)'.
seed: ${task.instance}
stop_when_solved: false
allow_refusals: true
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      task: >-
        suite/errand,suite/chores,suite/machine,suite/switches,suite/cues,suite/odds,
        suite/alike,suite/deadline,suite/counting,suite/recall,suite/layouts,suite/drift
      task.instance: range(1000,1008)
