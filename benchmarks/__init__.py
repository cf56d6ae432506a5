"""Speed, memory and coverage. docs/performance.md says how to run them."""
