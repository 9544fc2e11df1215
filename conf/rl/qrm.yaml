# Tabular QRM (or CRM): model-free, and each step updates every automaton state.
_target_: autrl_bench.plugins.rl.qrm.Qrm
updates: all          # or possible: only states in which this letter has followed the last; or real
transfer: equivalent  # keep the values of states that pay alike; or same: all, if no transition moved
epsilon: 0.25         # the chance of a random action, unless an exploration is named
learning_rate: 1.0    # at a value's first update
half_life: 20         # the updates of a value after which its rate has halved; null keeps it
initial_value: 0.4    # the value of an untried action
