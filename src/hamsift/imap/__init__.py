"""Filters a mailbox from outside, over IMAP, and learns from what its owner does there."""
