"""The terms of the one additive cost that ranks every explanation of a function.

An explanation is a task, a binding, a convention, and what the function then did. Its cost is

    task + binding + adapters + misfit

Read it as a negative log-likelihood. A common deviation from the course, such as y as a column,
costs 1, and the course's own form costs 0. The first three terms are known without a call, and
order the search. The misfit is what the call leaves unexplained.

Only the order of the sums matters. The values were set on the model-labelled ports of
docs/accuracy.md and the submissions in tests/grader.
"""

# Task: against the function being meant as it
FAMILY_NAME = 3  # its name only resembles the course's
UNRELATED_NAME = 6
OTHER_OPERATIONS = 3  # it lacks one that every implementation has, or has one that none has
OTHER_EXERCISE = 2
ASSUMED_ROLE = 1  # the task has, say, a lambda that the function cannot be passed
VARIABLE_WITHOUT_ROLE = 3  # it uses, say, a lambda that the task does not have

# Binding: for what one parameter or free variable receives
PLAUSIBLE_VALUE, GUESSED_VALUE, IGNORED_ROLE = 1, 2, 3

# Adapters: each states its own cost, of 0 to 4, or one of these
RARE_ADAPTER = 3  # and above: it is preferred only if numbers support it
CONTRADICTED_ADAPTER = 4  # the learner's calls pass another form
MAX_CONVENTION = 11  # bounds the binding and the adapters of a hypothesis that is tried
LAST_RESORT_COST = 28  # it could hide a known mistake, so it costs more than three of those

# Misfit. DEFECT exceeds MAX_CONVENTION, so a clean pass under any convention is preferred.
OUTDATED_CALL = 3  # below CONTRADICTED_ADAPTER, so no other form hides an outdated call
DEFECT = 12
MISMATCH = 16  # any output is wrong; each wrong one adds one of the next four
SPECIFIC_MISTAKE, COMMON_MISTAKE, UNEXPLAINED_VALUE, UNEXPLAINED_SHAPE = 3, 35, 40, 44
TRAINING_ERROR = 4  # times the relative error, up to 1: the nearest result may yet converge
NO_OUTPUT = 200
EXCEPTION = 210
UNREACHED_LINE = 6  # for each line of the function after the one that raises
UNSUPPORTED_GUESS = 10_000  # a rare adapter or binding that no number supports
