"""Plays scenarios against a live agent, and turns what the rules find into a trust score.

scenarios = bench.scenarios.load("company.crm")
result = bench.runner.run(my_agent, scenarios.values())
"""
