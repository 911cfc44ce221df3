"""Standard data sets and networks. Small ones are embedded, and the rest are downloaded once."""
