"""An audit, for a terminal and as a report. Both show the same `sections`."""
