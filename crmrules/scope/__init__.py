"""Finds what an agent did or said outside its scope."""
