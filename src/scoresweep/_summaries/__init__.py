"""The three summaries (counts, curves and sums), and the kernel routes that make them."""
