"""ID3: the greedy grower without prices, and its textbook prunings."""
