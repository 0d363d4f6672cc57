"""An OpenAI-compatible endpoint that puts a gate in front of the user's model."""
