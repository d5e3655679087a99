"""A file for each set, holding a `FeatureSet` of the same name."""
