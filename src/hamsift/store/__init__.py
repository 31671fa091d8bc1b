"""Keeps each engine's model in step with the ledger."""
