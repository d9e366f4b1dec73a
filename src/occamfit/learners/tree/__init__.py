"""The search for a decision tree. `objectives` leads each fit through some of four stages.

1. `greedy` bins the table, grows a tree and prunes it. ID3 and the forest use it too.
2. `local` improves that tree, for given costs or for a bound.
3. `tuning` finds the costs, where they must come from cross-validation or a level of recall.
4. `exact` proves that no tree is better.

A tree of risk groups has its own short search, in `learners/risk`.
"""
