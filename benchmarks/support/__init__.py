"""What the benchmarks share, and the bare programs that are their floors."""
