"""Stage 2: local search, from the greedy tree to a better one."""
