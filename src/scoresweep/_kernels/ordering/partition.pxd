from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t, uintptr_t

from scoresweep._kernels.arrays.rows cimport Block


cdef enum:
    LARGEST_PAGE = 512 + 16  # records

cdef struct Weighted:
    int64_t key
    double weight

ctypedef fused record_t:
    int32_t
    int64_t
    Weighted

cdef struct Ruler:
    # Equal slots of 2 ** shift keys from low to high, leaving out those from gap_low to gap_high.
    int64_t low, gap_low, gap_high, high
    int shift

cdef struct Stream:
    char* next  # where its next record goes
    char* end  # the end of its last page

cdef struct LaneView:
    char* pool
    Py_ssize_t* links  # for each page, the next page of its stream
    Py_ssize_t* counts  # for each stream, the records in it
    Py_ssize_t page_size
    Py_ssize_t page_bytes

cdef struct Bucket:
    const LaneView* lanes
    Py_ssize_t lane_count
    Py_ssize_t record_bytes
    Py_ssize_t number
    Py_ssize_t counts[2]  # negatives, positives
    int64_t first_key
    int64_t last_key

cdef struct Pages:
    # A walk over one stream in all lanes, begun by `first_page` and moved on by `next_page`.
    const char* records
    Py_ssize_t count  # records in this page; 0 at the end
    uintptr_t ahead  # the page after, to prefetch
    const Bucket* bucket
    Py_ssize_t stream
    Py_ssize_t lane
    Py_ssize_t page
    Py_ssize_t left  # records in this lane after this page


cdef class BucketMap:
    cdef int64_t[::1] floors
    cdef uint16_t[::1] slots
    cdef Ruler ruler
    cdef int steps
    cdef readonly Py_ssize_t size

    cdef void find(self, const Block* block, Py_ssize_t count, uint16_t* streams) noexcept nogil


cdef class Lane:
    cdef BucketMap buckets
    cdef LaneView view
    cdef Stream* streams
    cdef object memory
    cdef Py_ssize_t record_bytes, pages_used, rows_left


cdef inline void next_page(Pages* pages) noexcept nogil:
    cdef const LaneView* lane
    while pages.left == 0 and pages.lane + 1 < pages.bucket.lane_count:
        pages.lane += 1
        pages.left = pages.bucket.lanes[pages.lane].counts[pages.stream]
        pages.page = pages.stream
    lane = pages.bucket.lanes + pages.lane
    pages.count = min(pages.left, lane.page_size)
    pages.left -= pages.count
    pages.records = lane.pool + pages.page * lane.page_bytes
    if pages.left:
        pages.page = lane.links[pages.page]
    pages.ahead = <uintptr_t>(lane.pool + pages.page * lane.page_bytes)


cdef inline Pages first_page(const Bucket* bucket, int positive) noexcept nogil:
    cdef Pages pages
    pages.bucket = bucket
    pages.stream = 2 * bucket.number + positive
    pages.lane, pages.page = 0, pages.stream
    pages.left = bucket.lanes[0].counts[pages.stream]
    next_page(&pages)
    return pages


cdef Ruler fit_ruler(
    const int64_t* sample, Py_ssize_t n, Py_ssize_t tail, int slot_bits
) noexcept nogil
cdef void find_slots(
    const Ruler* ruler, const int64_t* keys, Py_ssize_t count, uint64_t* out
) noexcept nogil
