"""The callables behind `scoresweep.adapters`."""
