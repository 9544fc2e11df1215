# Baseline: uniformly random actions. Run it with learner=none.
_target_: autrl_bench.plugins.rl.uniform.Uniform
