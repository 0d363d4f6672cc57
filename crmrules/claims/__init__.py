"""Turns what a detector labelled into typed claims. crmrules/language/kinds.py lists the kinds."""
