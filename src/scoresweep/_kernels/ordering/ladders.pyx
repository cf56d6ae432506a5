"""Sweep columns of a score matrix by sorting only their positives.

A column's *ladder* is the distinct keys of its positives, in order: its rungs. Every other entry is
only counted, at its *place*: 2 * r if it lies just before rung r, 2 * r + 1 if it ties with that
rung, and 2 * rungs if it lies past the last, as most entries of a good model do. Those counts give
every point of the curve at which TP changes, and they add over any split of the rows.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, INT64_MIN, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t,
)
from libc.string cimport memcpy, memset

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.entries cimport FACTS, Entries, RowFacts, lay_out_facts
from scoresweep._kernels.arrays.tiles cimport Matrix
from scoresweep._kernels.curves.integrals cimport AREA_COUNT, areas_of_points
from scoresweep._kernels.ordering.partition cimport Ruler, find_slots, fit_ruler
from scoresweep._kernels.ordering.sorting cimport Sorter
from scoresweep._kernels.portable cimport bit_length, prefetch_far, unlikely
from scoresweep._kernels.vector cimport (
    avx2_in_use, keep_floats_avx2, keep_up_to_avx2, place_in_windows_avx2,
)

cdef enum:
    WINDOW = 4  # rungs compared at once, as in vector.h; so many keys of INT64_MAX follow the last
    TILE_WIDTH = 256  # bytes of each row: a few cache lines
    CACHED_RUNGS = 2048  # a longer ladder is fetched ahead

cdef enum Goal:
    PLACES  # count the entries at each place
    WRONG_PAIRS  # for each class, twice the pairs in which its row outscores a positive

cdef struct Ladder:
    int64_t* keys  # room for the positives, and WINDOW
    double* tp  # first each positive's weight; then the TP before each rung, and after the last
    uint32_t* slots  # for each slot of the ruler, and one more, the rungs in the slots before it
    Ruler ruler
    Py_ssize_t room  # how many positives there may be
    Py_ssize_t size  # first how many there are; then how many rungs
    int64_t last  # the last rung, or the least key if there is none
    Py_ssize_t slot_count
    Py_ssize_t first_place, first_slot  # among the places and the slots of all the ladders


cdef class Ladders:
    """The ladders of a band of columns.

    If `entries` is only part of the rows, the parts' counts add up, given the same `rungs` and
    `masked`.

    entries: in, Entries (rows, width)
    first, last: in, the columns
    positives: in, integers (last - first,), the room in each ladder; or (1,) for one ladder for all
    rungs: in, Entries with the positives of all the parts, or None to take those of `entries`
    masked: in, whether to leave the positives out of the counts, which any missing entry calls for
    """

    cdef Entries entries
    cdef Py_ssize_t first, columns, size, slots, step  # column c has ladder `step * c`
    cdef Ladder* ladders
    cdef object memory
    cdef bint masked  # whether the counts leave the positives out, instead of counting them too
    cdef readonly Py_ssize_t places
    cdef bint fine  # false if a positive's score is NaN

    def __cinit__(
        self, Entries entries not None, Py_ssize_t first, Py_ssize_t last, positives,
        Entries rungs=None, bint masked=False,
    ):
        cdef const int64_t[::1] rooms = np.array(positives, np.int64)
        cdef Py_ssize_t i, keys = 0, slots = 0, largest = 0
        if rungs is not None and not _are_alike(entries, rungs):
            raise ValueError("the rungs do not fit the entries")
        self.entries = entries if rungs is None else rungs  # until the positives are collected
        self.first, self.columns = first, last - first
        self.size, self.step = rooms.shape[0], rooms.shape[0] > 1
        if not (0 <= first < last <= entries.scores.width and self.size in (1, self.columns)):
            raise ValueError("the columns do not fit the matrix or the positives")
        for i in range(self.size):
            if not 0 <= rooms[i] < 1 << 30:
                raise ValueError("there is no room for so many positives")
            keys += rooms[i] + WINDOW
            slots += (1 << _slot_bits(rooms[i])) + 1
            largest = max(largest, rooms[i])
        self.masked = masked or entries.weighted or entries.has_missing
        # One allocation holds the Ladder structs, then all their keys, their TP and their slots.
        self.memory = np.empty(self.size * sizeof(Ladder) // 8 + 2 * keys + slots // 2 + 1)
        self.ladders = <Ladder*>_start(self.memory)
        cdef int64_t* next_keys = <int64_t*>(self.ladders + self.size)
        cdef uint32_t* next_slots = <uint32_t*>(next_keys + 2 * keys)
        for i in range(self.size):
            self.ladders[i].keys, self.ladders[i].tp = next_keys, <double*>(next_keys + keys)
            self.ladders[i].slots = next_slots
            self.ladders[i].room, self.ladders[i].size = rooms[i], 0
            next_keys += rooms[i] + WINDOW
            next_slots += (1 << _slot_bits(rooms[i])) + 1
        cdef Sorter sorter = Sorter(largest, entries.weighted)
        with nogil:
            self.fine = self.collect()
            for i in range(self.size):
                _build(self.ladders + i, sorter)
                self.ladders[i].first_place = self.places
                self.ladders[i].first_slot = self.slots
                self.places += 2 * self.ladders[i].size + 1
                self.slots += self.ladders[i].slot_count
        self.entries = entries

    cdef bint collect(self) noexcept nogil:
        """Copy the key and the weight of each positive to its ladder."""
        cdef double memory[2][BLOCK * FACTS]
        cdef RowFacts rows = lay_out_facts(memory[0], BLOCK)
        cdef RowFacts found = lay_out_facts(memory[1], BLOCK)
        cdef Py_ssize_t start = 0, waiting = 0, count, row, column, stop, i
        cdef Py_ssize_t first = self.first, last = first + self.columns
        cdef const uint8_t* marks
        cdef bint fine = True
        while start < self.entries.scores.rows:
            stop = min(start + BLOCK, self.entries.scores.rows)
            count = self.entries.read_rows(start, stop, rows)
            start += BLOCK
            if not self.entries.multilabel:
                for row in range(count):
                    found.truth[waiting] = rows.truth[row]
                    _copy_facts(self.entries, rows, row, found, waiting)
                    waiting += <uint64_t>(rows.truth[row] - first) < <uint64_t>self.columns
                    if unlikely(waiting == BLOCK):
                        fine, waiting = self.add_positives(found, waiting) & fine, 0
                continue
            for row in range(count):
                marks, column = &self.entries.marks[0, 0] + rows.truth[row], first
                prefetch_far(<uintptr_t>marks + first + 16 * self.entries.scores.width)
                prefetch_far(<uintptr_t>marks + last + 16 * self.entries.scores.width)
                while column < last:
                    stop, i = min(last, column + BLOCK - waiting), waiting
                    waiting += _find_marked(marks, column, stop, found.truth + waiting)
                    column = stop
                    while i < waiting:
                        _copy_facts(self.entries, rows, row, found, i)
                        i += 1
                    if waiting > BLOCK // 2:
                        fine, waiting = self.add_positives(found, waiting) & fine, 0
        return self.add_positives(found, waiting) & fine

    cdef bint add_positives(self, RowFacts found, Py_ssize_t count) noexcept nogil:
        """Each row of `found` is one positive, whose `truth` is its column."""
        cdef int64_t items[BLOCK]
        cdef int64_t keys[BLOCK]
        cdef Ladder* ladder
        cdef Py_ssize_t i
        cdef bint weighted = self.entries.weighted
        for i in range(count):
            found.offsets[i] += found.truth[i] * self.entries.scores.column_stride
        self.entries.scores.load(found.offsets, count, 0, 1, <char*>items, 0)
        cdef bint fine = self.entries.to_keys(items, count, found, 0, keys)
        for i in range(count):
            ladder = self.ladders + self.step * (found.truth[i] - self.first)
            ladder.keys[ladder.size] = keys[i]
            if weighted:
                ladder.tp[ladder.size] = found.weights[i]
            ladder.size += (ladder.size < ladder.room) & (not weighted or found.weights[i] > 0)
        return fine

    def count(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t tile_rows, double[::1] out,
        int64_t[::1] floors=None,
    ):
        """Add the weight of these rows' entries to their places. Return False at a NaN.

        start, stop: in, the rows
        tile_rows: in, how many are read at a time
        out: in and out, float64 (places,)
        floors: in and out, int64 (places,), the key of the lowest score so far at each place
            between two rungs, which begins as the least key; or None
        """
        if out.shape[0] != self.places:
            raise ValueError("out does not fit the places")
        if floors is None:
            return self.run(PLACES, start, stop, tile_rows, &out[0], NULL)
        if floors.shape[0] != self.places:
            raise ValueError("floors does not fit the places")
        return self.run(PLACES, start, stop, tile_rows, &out[0], &floors[0])

    def count_wrong_pairs(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t tile_rows, int64_t[:, ::1] out
    ):
        """Add twice the pairs in which a row outscores a positive. Return False at a NaN.

        start, stop, tile_rows: in, as for `count`
        out: in and out, int64 (ladders, width), by the row's class; a tie counts half
        """
        if out.shape[0] != self.size or out.shape[1] != self.entries.scores.width:
            raise ValueError("out does not fit the classes")
        if self.entries.multilabel or self.entries.weighted:
            raise ValueError("pairs of classes do not fit weights or a multilabel matrix")
        return self.run(WRONG_PAIRS, start, stop, tile_rows, &out[0, 0], NULL)

    cdef int run(
        self, Goal goal, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t tile_rows, void* out,
        int64_t* floors,
    ) except -1:
        cdef Matrix scores = self.entries.scores
        scores.check_rows(start, stop)
        if not self.fine:
            return False
        if (stop - start) * (1 if self.step else self.columns) > INT32_MAX:
            raise ValueError("there is no room in a slot's counter for so many entries")
        tile_rows = max(1, min(tile_rows, stop - start))
        cdef Py_ssize_t itemsize = scores.entries.itemsize, count, first, column
        cdef Py_ssize_t wide = min(self.columns, TILE_WIDTH // itemsize)
        # An odd number of cache lines keeps the columns from competing for cache sets.
        cdef Py_ssize_t pitch = ((tile_rows * itemsize + 63) // 64 | 1) * 64
        cdef bint by_slot = goal == PLACES and not self.masked, fine = True
        memory = (
            np.empty(tile_rows * FACTS), np.empty(wide * pitch // 8 + 8),
            np.empty(self.slots // 2 + 1 if by_slot else 1),
        )
        cdef RowFacts rows = lay_out_facts(_start(memory[0]), tile_rows)
        cdef char* tile = <char*>_start(memory[1])
        cdef uint32_t* counters = <uint32_t*>_start(memory[2])
        cdef const Ladder* ladder
        tile += -<size_t>tile % 64
        with nogil:
            for column in range(self.size if by_slot else 0):
                _start_counters(self.ladders + column, counters, floors)
            while start < stop and fine:
                count = self.entries.read_rows(start, min(start + tile_rows, stop), rows)
                for column in range(self.columns):
                    if column % wide == 0:
                        first = self.first + column
                        scores.load(
                            rows.offsets, count, first, min(wide, self.columns - column),
                            tile, pitch,
                        )
                    ladder = self.ladders + self.step * column
                    if by_slot:
                        fine &= _count_column(
                            self.entries, scores.entries, ladder, tile + column % wide * pitch,
                            rows, count, counters + ladder.first_slot,
                            <double*>out + ladder.first_place,
                            floors + ladder.first_place if floors else NULL,
                        )
                    else:
                        fine &= self.place_column(
                            goal, column, tile + column % wide * pitch, rows, count, out, floors
                        )
                start += tile_rows
            for column in range(self.size if by_slot else 0):
                _add_counters(self.ladders + column, counters, <double*>out)
        return fine

    cdef bint place_column(
        self, Goal goal, Py_ssize_t column, const char* items, RowFacts rows, Py_ssize_t size,
        void* out, int64_t* floors,
    ) noexcept nogil:
        """Find the place of each of a column's items that lies on the ladder."""
        cdef const Ladder* ladder = self.ladders + self.step * column
        cdef int64_t keys[BLOCK]
        cdef int64_t classes[BLOCK]
        cdef uint64_t places[BLOCK]
        cdef double amounts[BLOCK]
        cdef double* counts = <double*>out + ladder.first_place if goal == PLACES else NULL
        cdef Py_ssize_t at = 0, width = self.entries.scores.width, count, kept, i
        cdef bint fine = True, no_nan
        while at < size:
            count, kept = min(BLOCK, size - at), 0
            no_nan = self.entries.to_keys(items, count, rows, at, keys)
            if goal == WRONG_PAIRS:
                fine &= no_nan
                for i in range(count):
                    keys[kept], classes[kept] = keys[i], rows.truth[at + i]
                    kept += keys[kept] <= ladder.last
                _find_places(ladder, keys, kept, NULL, places)
                _add_wrong_pairs(
                    ladder, places, classes, kept, <int64_t*>out + self.step * column * width
                )
            else:
                fine &= _weigh_negatives(
                    self.entries, self.first + column, rows, at, count, keys, no_nan, amounts
                )
                if floors:
                    _lower_floor(
                        keys, amounts, count, floors + ladder.first_place + 2 * ladder.size
                    )
                kept = _keep_weighed(keys, amounts, count, ladder.last, counts + 2 * ladder.size)
                _find_places(ladder, keys, kept, counts, places)
                for i in range(kept):
                    counts[places[i]] += amounts[i]
                if floors:
                    _lower_floors(keys, amounts, places, kept, floors + ladder.first_place)
            items += count * self.entries.scores.entries.itemsize
            at += count
        return fine

    def sweep(self, const double[::1] counts, int wanted, double[:, ::1] out):
        """Write each ladder's areas, and return the curves end to end.

        They are TP and FP, float64 (points,), and the points of each, int64 (ladders,).

        counts: in, float64 (places,), from `count`
        wanted: in, a mask of areas
        out: out, float64 (AREA_COUNT + 2, ladders): the areas, the positives and the negatives
        """
        cdef double areas[<int>AREA_COUNT]
        cdef Py_ssize_t i, at = 0, points
        cdef int area
        if counts.shape[0] != self.places:
            raise ValueError("counts does not fit the places")
        if out.shape[0] != AREA_COUNT + 2 or out.shape[1] != self.size:
            raise ValueError("out does not fit the ladders")
        cdef double[:, ::1] kept = np.empty((2, self.places + 2))
        cdef int64_t[::1] sizes = np.empty(self.size, np.int64)
        cdef double* tp
        cdef double* fp
        cdef double tp_before, fp_before
        with nogil:
            for i in range(self.size):
                # Point 0 borrows the place of the last ladder's last point.
                tp, fp = &kept[0, at], &kept[1, at]
                tp_before, fp_before, tp[0], fp[0] = tp[0], fp[0], 0, 0
                points = _write_points(self.ladders + i, &counts[0], self.masked, tp, fp)
                areas_of_points(tp, fp, points, self.entries.weighted, wanted, areas)
                for area in range(AREA_COUNT):
                    out[area, i] = areas[area]
                out[<int>AREA_COUNT, i], out[<int>AREA_COUNT + 1, i] = tp[points], fp[points]
                tp[0], fp[0], sizes[i] = tp_before, fp_before, points
                at += points
        return *np.asarray(kept)[:, 1:at + 1], np.asarray(sizes)

    def thresholds(self, const double[::1] counts, const int64_t[::1] floors, dtype):
        """Return the score of each point of `sweep`, (points,).

        counts, floors: in, float64 and int64 (places,), from `count`
        dtype: in, that of the scores, or float64 for the ranks of logits
        """
        cdef int64_t[::1] keys = np.empty(self.places + 1, np.int64)
        cdef Py_ssize_t i, rung, place = 0, points = 0
        if counts.shape[0] != self.places or floors.shape[0] != self.places:
            raise ValueError("counts or floors does not fit the places")
        with nogil:
            for i in range(self.size):
                for rung in range(self.ladders[i].size + 1):
                    keys[points] = floors[place]
                    points += counts[place] > 0
                    keys[points] = self.ladders[i].keys[rung]
                    points += rung < self.ladders[i].size
                    place += 1 + (rung < self.ladders[i].size)
        scores = np.empty(points + 1, dtype)
        cdef uint8_t[::1] out = scores.view(np.uint8)
        Column(scores).store_scores(&keys[0], points, <char*>&out[0])
        return scores[:points]


cdef bint _are_alike(Entries entries, Entries rungs) noexcept:
    """Whether they share their columns and their kind of keys. Those of logits are of float64."""
    cdef Column scores = entries.scores.entries, other = rungs.scores.entries
    if rungs.from_logits or rungs.weighted != entries.weighted:
        return False
    if rungs.scores.width != entries.scores.width:
        return False
    if entries.from_logits:
        return other.kind == b"f" and other.itemsize == 8
    return other.kind == scores.kind and other.itemsize == scores.itemsize


cdef inline void* _start(double[::1] array) noexcept:
    return &array[0]


cdef inline int _slot_bits(Py_ssize_t rungs) noexcept nogil:
    """Many slots for each rung, or fewer where the slots would crowd the cache."""
    return bit_length(rungs) + (3 if rungs < 1 << 8 else 2 if rungs < 1 << 12 else 1)


cdef inline Py_ssize_t _find_marked(
    const uint8_t* marks, Py_ssize_t column, Py_ssize_t stop, int64_t* out
) noexcept nogil:
    """Write the columns whose mark is 1, and return how many. Eight at a time become bits."""
    cdef Py_ssize_t found = 0, count, i
    cdef uint64_t bits
    while column < stop:
        count, bits = min(64, stop - column), 0
        for i in range(0, count - 7, 8):
            bits |= _lowest_bits(marks + column + i) << i
        for i in range(count - count % 8, count):
            bits |= <uint64_t>(marks[column + i] & 1) << i
        while bits:
            out[found] = column + bit_length(bits & -bits) - 1
            bits &= bits - 1
            found += 1
        column += count
    return found


cdef inline uint64_t _lowest_bits(const uint8_t* marks) noexcept nogil:
    """The lowest bit of each of eight bytes, in order. Compilers read the bytes as one word."""
    cdef uint64_t word = (
        <uint64_t>marks[0] | <uint64_t>marks[1] << 8 | <uint64_t>marks[2] << 16
        | <uint64_t>marks[3] << 24 | <uint64_t>marks[4] << 32 | <uint64_t>marks[5] << 40
        | <uint64_t>marks[6] << 48 | <uint64_t>marks[7] << 56
    )
    return (word & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56


cdef inline void _copy_facts(
    Entries entries, RowFacts source, Py_ssize_t row, RowFacts target, Py_ssize_t at
) noexcept nogil:
    cdef int part
    target.offsets[at] = source.offsets[row]
    if entries.weighted:
        target.weights[at] = source.weights[row]
    for part in range(3 if entries.from_logits else 0):
        target.softmax[part][at] = source.softmax[part][row]


cdef void _build(Ladder* ladder, Sorter sorter) noexcept nogil:
    """Turn the collected positives into rungs, and index those by slot."""
    cdef uint64_t slots[BLOCK]
    cdef Py_ssize_t at = 0, count, i
    sorter.clear()
    sorter.add(ladder.keys, NULL, ladder.tp if sorter.weighted else NULL, ladder.size)
    cdef Py_ssize_t rungs = sorter.make_curve(0, 0)
    # Rows without a class are sorted as negatives, so their running weight is in `fp`.
    memcpy(ladder.tp, sorter.fp, (rungs + 1) * sizeof(double))
    memcpy(ladder.keys, sorter.distinct_keys(rungs), rungs * sizeof(int64_t))
    for i in range(rungs, rungs + WINDOW):
        ladder.keys[i] = INT64_MAX
    ladder.size, ladder.last = rungs, ladder.keys[rungs - 1] if rungs else INT64_MIN
    cdef int bits = min(_slot_bits(4 * rungs), _slot_bits(ladder.room))
    ladder.ruler = fit_ruler(ladder.keys, rungs, 0, bits)
    find_slots(&ladder.ruler, &ladder.ruler.high, 1, slots)
    ladder.slot_count = slots[0] + 1
    memset(ladder.slots, 0, (ladder.slot_count + 1) * sizeof(uint32_t))
    while at < rungs:
        count = min(BLOCK, rungs - at)
        find_slots(&ladder.ruler, ladder.keys + at, count, slots)
        for i in range(count):
            ladder.slots[slots[i] + 1] += 1
        at += count
    cdef uint32_t before = 0
    for i in range(ladder.slot_count + 1):
        before += ladder.slots[i]
        ladder.slots[i] = before


cdef void _start_counters(
    const Ladder* ladder, uint32_t* counters, const int64_t* floors
) noexcept nogil:
    """A slot's counter is twice its entries so far, plus 1 if they must be searched for.

    That is so if it holds a rung, or could hold a lower score than its place has yet seen.
    """
    cdef Py_ssize_t slot, rung = -1
    cdef uint64_t floor_slot = ladder.slot_count
    counters += ladder.first_slot
    for slot in range(ladder.slot_count):
        if floors and ladder.slots[slot] != rung:
            rung = ladder.slots[slot]
            find_slots(&ladder.ruler, floors + ladder.first_place + 2 * rung, 1, &floor_slot)
        counters[slot] = ladder.slots[slot + 1] > ladder.slots[slot]
        counters[slot] |= <uint64_t>slot >= floor_slot


cdef bint _count_column(
    Entries entries, Column scores, const Ladder* ladder, char* items, RowFacts rows,
    Py_ssize_t size, uint32_t* counters, double* counts, int64_t* floors,
) noexcept nogil:
    """Count a column's items, the positives too. False at a NaN.

    All the entries in a slot with no rung have one place, so only the others are searched for.
    """
    cdef int64_t keys[2 * BLOCK]
    cdef uint64_t numbers[BLOCK]
    cdef Py_ssize_t at = 0, waiting = 0, count, kept, i
    cdef int64_t* fresh
    cdef uint32_t counter
    cdef float lowest = INFINITY
    cdef bint sifts = scores.kind == b"f" and scores.itemsize == 4 and not entries.from_logits
    sifts &= avx2_in_use() and ladder.size > 0 and floors == NULL
    counts[2 * ladder.size] += size
    if sifts:  # dropping float32 scores before they become keys handles twice as many at once
        scores.store_scores(&ladder.last, 1, <char*>&lowest)
        size = keep_floats_avx2(<float*>items, size, lowest)
    while at < size:
        count, fresh = min(BLOCK, size - at), keys + waiting
        if not entries.to_keys(items + at * scores.itemsize, count, rows, at, fresh):
            return False
        if floors:
            _lower_floor(fresh, NULL, count, floors + 2 * ladder.size)
        kept = count if sifts else _keep_up_to(fresh, count, ladder.last)
        counts[2 * ladder.size] -= kept
        find_slots(&ladder.ruler, fresh, kept, numbers)
        for i in range(kept):
            counter = counters[numbers[i]]
            counters[numbers[i]] = counter + 2
            keys[waiting] = fresh[i]
            waiting += counter & 1
        at += count
        while waiting >= BLOCK or (waiting and at == size):
            count = min(waiting, BLOCK)
            waiting -= count
            _find_places(ladder, keys + waiting, count, counts, numbers)
            for i in range(count):
                counts[numbers[i]] += 1
                if floors:
                    floors[numbers[i]] = max(floors[numbers[i]], keys[waiting + i])
    return True


cdef void _add_counters(
    const Ladder* ladder, const uint32_t* counters, double* counts
) noexcept nogil:
    cdef Py_ssize_t slot
    cdef uint32_t counter
    counters += ladder.first_slot
    counts += ladder.first_place
    for slot in range(ladder.slot_count):
        counter = counters[slot]
        counts[2 * <uint64_t>ladder.slots[slot]] += (counter >> 1) & ((counter & 1) - 1)


cdef inline Py_ssize_t _keep_up_to(int64_t* keys, Py_ssize_t count, int64_t last) noexcept nogil:
    """Move the keys up to `last` to the front, and return how many there are."""
    cdef Py_ssize_t kept = 0, i
    cdef int64_t key
    if avx2_in_use():
        return keep_up_to_avx2(keys, count, last)
    for i in range(count):
        keys[kept] = key = keys[i]
        kept += key <= last
    return kept


cdef bint _weigh_negatives(
    Entries entries, Py_ssize_t column, RowFacts rows, Py_ssize_t at, Py_ssize_t count,
    const int64_t* keys, bint no_nan, double* amounts,
) noexcept nogil:
    """Write the weight of each entry that is a negative, or else 0. False if a known one is NaN."""
    cdef const int64_t* truth = rows.truth + at
    cdef const uint8_t* marks = &entries.marks[0, column] if entries.multilabel else NULL
    cdef Py_ssize_t i
    if marks:
        for i in range(count):
            amounts[i] = marks[truth[i]] == 0
    else:
        for i in range(count):
            amounts[i] = truth[i] != column
    for i in range(count if entries.weighted else 0):
        amounts[i] *= rows.weights[at + i]
    if no_nan or not entries.has_missing:
        return no_nan
    for i in range(count):
        if marks[truth[i]] <= 1 and entries.scores.entries.is_nan(keys[i]):
            return False
    return True


cdef inline Py_ssize_t _keep_weighed(
    int64_t* keys, double* amounts, Py_ssize_t count, int64_t last, double* rest
) noexcept nogil:
    """Like `_keep_up_to`, with the amounts. Those of the other keys are added to `rest`."""
    cdef double dropped[BLOCK + 4]
    cdef double sums[4]
    cdef Py_ssize_t kept = 0, i, j
    cdef int64_t key
    for i in range(count):
        keys[kept] = key = keys[i]
        dropped[i - kept] = amounts[kept] = amounts[i]
        kept += key <= last
    for j in range(4):
        sums[j] = dropped[count - kept + j] = 0
    for i in range(0, count - kept, 4):
        for j in range(4):
            sums[j] += dropped[i + j]
    rest[0] += (sums[0] + sums[1]) + (sums[2] + sums[3])
    return kept


cdef inline void _lower_floor(
    const int64_t* keys, const double* amounts, Py_ssize_t count, int64_t* floor
) noexcept nogil:
    """Down to the lowest score that weighs anything, which has the largest key."""
    cdef int64_t highest[4]
    cdef Py_ssize_t i, j
    for j in range(4):
        highest[j] = floor[0]
    for i in range(0, count - 3, 4):
        for j in range(4):
            highest[j] = max(highest[j], keys[i + j])
    cdef bint is_lower = max(highest[0], highest[1], highest[2], highest[3]) > floor[0]
    for i in range(0 if is_lower else count - count % 4, count):
        if keys[i] > floor[0] and (not amounts or amounts[i] > 0):
            floor[0] = keys[i]


cdef inline void _lower_floors(
    const int64_t* keys, const double* amounts, const uint64_t* places, Py_ssize_t count,
    int64_t* floors,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if amounts[i] > 0:
            floors[places[i]] = max(floors[places[i]], keys[i])


cdef inline void _find_places(
    const Ladder* ladder, const int64_t* keys, Py_ssize_t count, const double* counts,
    uint64_t* places,
) noexcept nogil:
    """No key may lie past the last rung. The `counts` of the places, or else their TP, are fetched.

    A look at the first WINDOW rungs of a key's slot is nearly always enough. The rungs of later
    slots are larger, so they do no harm. Each step is its own loop, so cache misses overlap.
    """
    cdef const int64_t* rungs = ladder.keys
    cdef const uint32_t* slots = ladder.slots
    cdef uint64_t numbers[BLOCK]
    cdef uint64_t at, left, half
    cdef Py_ssize_t i
    find_slots(&ladder.ruler, keys, count, numbers)
    for i in range(count):
        places[i] = slots[numbers[i]]
    for i in range(count if ladder.size > CACHED_RUNGS else 0):
        prefetch_far(<uintptr_t>(rungs + places[i]))
        prefetch_far(<uintptr_t>(counts + 2 * places[i] if counts else ladder.tp + places[i]))
    i = 0
    while True:
        if avx2_in_use():
            i = place_in_windows_avx2(rungs, keys, i, count, places)
        else:
            i = _place_in_windows(rungs, keys, i, count, places)
        if i == count:
            return
        at, left = places[i], slots[numbers[i] + 1] - places[i]
        while left > 1:
            half = left // 2
            at += half & -<uint64_t>(rungs[at + half] < keys[i])
            left -= half
        places[i] = 2 * (at + 1) + (rungs[at + 1] == keys[i])
        i += 1


cdef inline Py_ssize_t _place_in_windows(
    const int64_t* rungs, const int64_t* keys, Py_ssize_t i, Py_ssize_t count, uint64_t* places
) noexcept nogil:
    """From key `i` on, turn the first rung of its slot into its place. Stop at a key that lies past
    its window, and return where.
    """
    cdef uint64_t at
    cdef int64_t key
    while i < count:
        key, at = keys[i], places[i]
        if unlikely(rungs[at + WINDOW - 1] < key):
            break
        at += <uint64_t>(rungs[at] < key) + (rungs[at + 1] < key) + (rungs[at + 2] < key)
        places[i] = 2 * at + (rungs[at] == key)
        i += 1
    return i


cdef inline void _add_wrong_pairs(
    const Ladder* ladder, const uint64_t* places, const int64_t* classes, Py_ssize_t count,
    int64_t* out,
) noexcept nogil:
    cdef const double* tp = ladder.tp
    cdef double twice = 2 * tp[ladder.size]
    cdef Py_ssize_t i
    for i in range(count):
        out[classes[i]] += <int64_t>(twice - tp[places[i] >> 1] - tp[(places[i] + 1) >> 1])


cdef Py_ssize_t _write_points(
    const Ladder* ladder, const double* counts, bint masked, double* tp, double* fp
) noexcept nogil:
    """Write the points from 1 on, leaving out steps of no length, and return how many."""
    cdef Py_ssize_t points = 0, rung
    cdef double negatives = 0, amount
    counts += ladder.first_place
    for rung in range(ladder.size + 1):
        negatives += counts[2 * rung]
        tp[points + 1], fp[points + 1] = ladder.tp[rung], negatives
        points += counts[2 * rung] > 0
        if rung < ladder.size:
            amount = counts[2 * rung + 1]
            negatives += amount if masked else amount - (ladder.tp[rung + 1] - ladder.tp[rung])
            points += 1
            tp[points], fp[points] = ladder.tp[rung + 1], negatives
    return points
