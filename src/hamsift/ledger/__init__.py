"""The ledger of reports: the only truth, of which every model is a cache."""
