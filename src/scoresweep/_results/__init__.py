"""The results that users hold: tables, sweeps, reports and intervals."""

from scoresweep._metrics import restore as restore  # pickles of format 1 look for it here
