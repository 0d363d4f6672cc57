"""Secrets, grounding and scope."""
