"""Typed nogil loops, one stage a file. docs/architecture.md shows how they fit together.

Kernels know no label rules and give no warnings. They run without bounds checks, so each `def`
checks the lengths it is given, and a value read from a caller's array is masked, clamped or copied
before it serves as an index. A kernel that meets a bad row only says so; `_data` finds the cause.
"""
