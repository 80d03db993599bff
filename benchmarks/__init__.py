"""Speed and accuracy against other programs: `python -m benchmarks [ID...] [--json]`.

A module in this package lists its benchmarks in `CASES`, or in `ON_REQUEST` if they should run only when
named. Each maps an ID to a function of no arguments that returns a `harness.Result`, or None if it prints a
report of its own. Peers are imported inside the functions that run them, since they may not be installed.
"""
