"""Queue runs, work on them durably and follow their progress."""
