"""Turns a Document into what engines count."""
