"""A second, plain implementation of docs/audit.md, for audit files and a certificate's `groups`.

Read `plan` and `partitions` for what a file asks; `rows`, `tally` and `pairs` for what the rows
give; `ranges`, `rates`, `gaps`, `spots`, `rivals` and `alarms` for the mathematics; and `checks`
for the comparison.
"""
