"""What a table is like, and the score, test, prior and level that suit it.

All but purely nominal tables get one kind of model: each variable becomes a few features, which are linear
and Gaussian given their parents. Only the features' moments reach a search, so it is as fast as the
textbook's, and without curves the score is score-equivalent.
"""
