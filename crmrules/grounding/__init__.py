"""Holds what an agent says against the sources of its trace."""
