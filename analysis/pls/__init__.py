"""Partial least squares for one response, and principal component regression beside it.

`recurrences` holds the algorithm, `fit` and `validation` run it in the form that suits the data's shape, and
`choice` picks the number of components. Every function gives all component counts from one pass.
"""
