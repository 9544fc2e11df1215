# R-max: planning on a learned model in which actions pay the most until they are known.
_target_: autrl_bench.plugins.rl.r_max.RMax
known_after: 1   # tries of an action at an observation
pooled: false    # count those tries over all automaton states, and not in each
max_reward: 1.0  # no step is taken to pay more
epsilon: 0.5     # the chance of a random action, unless an exploration is named
