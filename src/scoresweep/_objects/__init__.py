"""The results that users hold: tables, sweeps, reports and intervals."""
