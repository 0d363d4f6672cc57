"""The server behind `crmrules serve`: a JSON API, a live badge and pages over `bench`."""

BASE = "/customer-ai-bench"
