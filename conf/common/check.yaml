# What the checker's last run tries for the kinds that were not named, until one can work.
partners:
  - {}
  - {learner: none}
  - {rl: dqn}
  - {task: key_door_continuous, rl: dqn}
  - {learner: none, rl: dqn}
