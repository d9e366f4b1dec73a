"""Simulated annealing towards the least bound, shared by prototypes and scorecards."""
