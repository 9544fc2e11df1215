"""The names that ``autrl_bench`` exports."""

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.reward_machine import RewardMachine
from autrl_bench.automata.sample import UNKNOWN, Sample
from autrl_bench.automata.walk import accumulate, walk
from autrl_bench.core.agent import Agent
from autrl_bench.core.alphabet import Alphabet, Named
from autrl_bench.core.code_length import CodeLength
from autrl_bench.core.experience import Experience
from autrl_bench.core.factor import Factor
from autrl_bench.core.factors import Factors
from autrl_bench.core.finite_task import FiniteTask, Pixels
from autrl_bench.core.learner import Fit, Learner, Limit, Prior, Status
from autrl_bench.core.machines import Counter, EdgeList, Term
from autrl_bench.core.memory import Memory
from autrl_bench.core.memory_kind import MemoryKind, Search
from autrl_bench.core.rows import PAID, Event, Rows
from autrl_bench.core.tabular_mdp import Dynamics, Outcome
from autrl_bench.core.task import GAMMA, Task
from autrl_bench.core.traces import Traces
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.core.world import BudgetSpent, ProductEnv, World
from autrl_bench.evaluation.memoryless import needs_memory
from autrl_bench.exploration.directed import Behaviour, Explorer
from autrl_bench.exploration.exploration import Exploration, ExploringAgent
from autrl_bench.exploration.navigation import Navigator, Walk
from autrl_bench.inference.active_learner import ActiveLearner
from autrl_bench.inference.columns import Columns
from autrl_bench.inference.factor_learner import FactorLearner
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.teachers import Teacher
from autrl_bench.planning.replay import Replay
from autrl_bench.planning.value_iteration import Model, Planner
from autrl_bench.runs.loading import load
from autrl_bench.runs.run import Run
from autrl_bench.runs.runner import run
from autrl_bench.utils.arrays import Bools, Floats, Ints, const, kernel
from autrl_bench.utils.errors import UserError, did_you_mean
from autrl_bench.utils.spaces import as_key, as_vector, is_discrete, vector_key

__all__ = [
    "GAMMA",
    "PAID",
    "UNKNOWN",
    "ActiveLearner",
    "Agent",
    "Alphabet",
    "Automaton",
    "Behaviour",
    "Bools",
    "BudgetSpent",
    "CodeLength",
    "Columns",
    "Counter",
    "Dynamics",
    "EdgeList",
    "Event",
    "Experience",
    "Exploration",
    "Explorer",
    "ExploringAgent",
    "Factor",
    "FactorLearner",
    "Factors",
    "FiniteTask",
    "Fit",
    "Floats",
    "Ints",
    "Learner",
    "Limit",
    "Memory",
    "MemoryKind",
    "Model",
    "Named",
    "Navigator",
    "OnlineLearner",
    "Outcome",
    "Pixels",
    "Planner",
    "Prior",
    "ProductEnv",
    "Replay",
    "RewardMachine",
    "Rows",
    "Run",
    "Sample",
    "Search",
    "Status",
    "Task",
    "Teacher",
    "Term",
    "Traces",
    "UserError",
    "Vocabulary",
    "Walk",
    "World",
    "accumulate",
    "as_key",
    "as_vector",
    "const",
    "did_you_mean",
    "is_discrete",
    "kernel",
    "load",
    "needs_memory",
    "run",
    "vector_key",
    "walk",
]
