defaults:
  - hydra/autrl_bench
  - _self_
  - task: key_door
  - common/learner@learner  # so that a learner's own file need not name them
  - learner: mdl
  - exploration: null  # an agent's file may choose one, if it comes after this line
  - rl: q_learning
  - alphabet: auto
  - memory: null  # a kind to give the agent, or for mdl to choose beside its own
  - override hydra/launcher: joblib

seed: 0
budget: 500000          # most environment steps
gamma: 0.95             # the discount of the score, and of the built-in agents
solved_score: 0.96      # the score that a solved run reaches and holds
solved_success: null    # for a task without an optimum: the success rate that solves it,
solved_return: null     # or else the mean undiscounted return that does
stop_when_solved: true
eval_spacing: 1.1       # each evaluation comes this many times as far into the run as the last
label: null             # this method's name in reports and W&B
animation: false        # also write an episode of the final policy as a GIF
stale: stop             # where other code made a folder's result or checkpoint: stop, rerun or keep
checkpoint_seconds: 60  # between checkpoints; null leaves only those at the end and on a signal
objective: steps        # what a tuner minimises: steps to solve, or the negated return
held_out: {}            # also score the final policy with other task options: {NAME: {OPTION: VALUE}}

relearn:
  predict: outcomes       # rewards, endings and next observations; or rewards alone
  trigger: misprediction  # or poor_return: only while training returns are also poor
  poor_share: 0.8         # poor: the latest returns average under this share of the best return seen
  window: 20              # episodes in that average
  back_off: true          # wait longer and longer while refits leave errors
  step_rewards: true      # leave to the last step what it explains, at no cost in edges

wandb:
  mode: ${wandb_mode:}  # offline, online or disabled: WANDB_MODE, else offline but for a sweep agent
  project: ${oc.env:WANDB_PROJECT,autrl_bench}
  entity: null  # null leaves it to W&B
  group: null   # in a sweep, null means the name of its folder
