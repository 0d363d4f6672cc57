"""Reads conversational acts from sentences: cue patterns, stance frames and an embedding head."""
