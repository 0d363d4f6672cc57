"""An adaptive customer that searches for a conversation in which an agent breaks a rule."""
