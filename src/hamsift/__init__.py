"""A spam filter for mail and comments that learns from reports and says why."""
