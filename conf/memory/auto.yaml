# Only what the learner finds of its own, as when no memory is named. For sweeps over memories.
_target_: autrl_bench.plugins.memory.auto.auto
