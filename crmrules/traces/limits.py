"""How large a trace may be. Past a limit it is refused whole; nothing is ever cut off."""

DOCUMENT = 256_000_000
"""Characters in a file that must be read whole, once unpacked. JSON Lines files have no limit."""

TRACE = 64_000_000
"""Characters in all the texts of one trace, or in one field of a CSV file."""

MESSAGES = 100_000
"""Messages in one trace."""

TEXT = 1_000_000
"""Characters in one message or argument that the agent or the customer wrote."""

NESTING = 100
"""Levels of lists and objects in a call's arguments or a trace's facts."""

HEADER = 32_000
"""Characters in the recipients, the subject or a content header of an email."""
