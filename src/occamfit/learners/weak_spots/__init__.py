"""The search for subgroups on which a model is worse than it is overall."""
