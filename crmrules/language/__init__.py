"""The rule language: from `.crm` text to a type-checked program."""
