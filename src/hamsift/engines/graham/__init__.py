"""Graham's Bayesian filter over whole words, with Robinson's improvements."""
