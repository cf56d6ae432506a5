"""Work on the points of a curve."""
