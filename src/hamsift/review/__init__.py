"""What a moderator is asked and shown. Nothing here imports Filter, which erases from it."""
