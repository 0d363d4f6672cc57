"""The data that passes between stages. Imports nothing else of crmrules."""
