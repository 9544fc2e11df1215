defaults:
  - hydra/autrl_bench
  - learner: sat
  - _self_
  - optional common/fit@learner: ${learner}  # a learner's own defaults for files, if it has any

traces: ???            # the file to learn from, or a run's folder
test: null             # a file to score, and to label in predictions.csv
format: auto           # or table, jsonl, abbadingo, stamina, disc, run
separator: auto        # between a trace's letters: space, comma, characters, or any text
alike_letters: refuse  # Pay and PAY, or 7 and 7.0, in one file: merge, keep or refuse
positive: null         # the class, or [classes], to learn against the rest, unless labels are 1/0, yes/no, ...
unlabelled: null       # one more class that means no label, such as -1
min_class_share: 0.15  # with learner.error_cost, the rarer label's least share of the weight
picture: true          # draw automaton.png, unless it is too large to read

columns:       # in a table: a column's name, auto for the usual names, or null for none
  trace: auto  # a whole trace
  event: auto  # or one event, which goes with
  id: auto     # its trace's name (a list, such as [seed,episode], is taken as given), and
  order: auto  # its step or time (or [date,time]); null takes the rows as they stand
  label: auto

learner:
  max_states: null   # most states in the automaton
  work_limit: null   # effort, in nominal seconds (counted work); sat, milp and local_search have one
  objective: states  # what to minimise: states, or edges (all but self-loops), as milp and local_search do
  error_cost: null   # states or edges that one wrong label is worth; milp and local_search have one
