"""Measures how a ruleset holds when the wording changes. `crmrules robustness` is the way in."""
