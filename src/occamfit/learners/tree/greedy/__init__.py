"""Stage 1: bin the table, grow a tree from the top down, and prune it."""
