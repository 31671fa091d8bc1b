"""Measures the filter on labelled messages, by the protocol of the TREC spam track."""
