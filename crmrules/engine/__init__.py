"""Evaluates a type-checked program over a trace, with three-valued logic."""
