"""The `model` detector: a small encoder that tags words with a role and a stance."""
