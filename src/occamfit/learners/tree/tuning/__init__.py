"""Stage 3: choosing the costs to search under, for accuracy or for a level of recall."""
