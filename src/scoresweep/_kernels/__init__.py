"""The compiled loops. They run without the GIL, know no rules for labels and give no warnings.

The families, in the order that rows pass through them:

    arrays      read any dtype and layout, a block at a time, as labels, reals or keys
    counts      reduce labels to TP, FP, FN and TN
    sums        give each row a term, such as its loss, and add the terms without rounding
    ordering    turn scores into a curve: TP and FP at each distinct score, from the highest down
    curves      take the areas, the hull and the turning points of a curve
    intervals   resample ordered rows, and find how each one moves an area

`ordering` has several routes to the same result. `_summaries` chooses among them:

    few rows                rows -> sorting -> integrals (`sweeping.Direct`)
    few distinct scores     rows -> ties
    many rows               rows -> partition -> sorting or concordance -> integrals (`sweeping`)
    groups                  rows -> gathering -> segments -> sorting, concordance or toprows
    columns of a matrix     entries -> ladders -> integrals
    pairs of large classes  sorted keys -> merging

A *key* is an int64 that is smaller the higher a score is. A *mask of areas* has the bit `1 << area`
set for each area of `curves/integrals.pxd` that is wanted. `vector` chooses the instruction set.

Each entry point lists its parameters as `name: direction, dtype (shape), meaning`. It only reads
those marked "in", overwrites those marked "out", and updates those marked "in and out". A range
such as `start, stop` excludes its end unless the line says otherwise. A `Column` or `Rows` of shape
(n,) may wrap an array of several axes, which it takes row after row.

There are no bounds checks. So each entry point checks the lengths it is given, and a value from a
caller's array is masked, clamped or copied before it serves as an index. A kernel that meets a bad
row only says so, and `_data` finds the cause.
"""
