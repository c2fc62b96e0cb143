"""Expressions: inert special functions, exact evaluation, signs and conditions."""
