# ε-greedy: a random action now and then.
_target_: autrl_bench.plugins.exploration.epsilon.EpsilonGreedy
epsilon: 0.1       # the least chance of a random action
decay_steps: null  # that chance starts at 1, and falls by 1 over this many steps; null keeps it level
