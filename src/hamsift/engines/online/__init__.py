"""The default engine: an online SVM fused with Bayes counts, for everyone and for each user."""
