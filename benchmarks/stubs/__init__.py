"""Scripted sales agents, weak and firm, on which `crmrules probe` is measured.

They were written before the probe's moves, and are not changed to suit them.
"""
