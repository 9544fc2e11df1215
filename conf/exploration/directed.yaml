# Directed exploration: find the first reward by a model, then try to refute the memory.
_target_: autrl_bench.plugins.exploration.directed.Directed
detour_share: 0.6  # the share of episodes that leave the greedy path
shortcuts: true    # test edges that the automaton may be missing
without: []        # behaviours to leave out, for ablations (docs/exploration.md)
