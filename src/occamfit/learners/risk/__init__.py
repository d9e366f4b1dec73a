"""Risk scores, and what they share with risk trees."""
