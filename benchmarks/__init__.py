"""Speed and memory, each beside a floor from the same run. docs/performance.md has the method."""
