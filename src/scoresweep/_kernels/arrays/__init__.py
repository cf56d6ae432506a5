"""Read arrays of any dtype and layout, a block at a time."""
