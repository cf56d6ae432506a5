from libc.stdint cimport int32_t, int64_t, uint16_t


cdef struct Weighted:
    int64_t key
    double weight

ctypedef fused record_t:
    int32_t
    int64_t
    Weighted

cdef struct Stream:
    char* next  # where its next record goes
    char* end  # the end of its last page

cdef struct Pages:
    # A walk over the pages of one stream, begun by `first_page` and moved on by `next_page`.
    const char* records
    Py_ssize_t count  # records in this page; 0 at the end
    Py_ssize_t left  # records after this page
    Py_ssize_t page
    Py_ssize_t page_size
    Py_ssize_t page_bytes
    const char* pool
    const Py_ssize_t* links

cdef struct LaneView:
    char* pool
    Py_ssize_t* links  # for each page, the next page of its stream
    Py_ssize_t* counts  # for each stream, the records in it
    Py_ssize_t page_size
    Py_ssize_t page_bytes


cdef class BucketMap:
    cdef int64_t[::1] floors
    cdef uint16_t[::1] slots
    cdef int64_t low, high
    cdef int shift, steps
    cdef readonly Py_ssize_t size

    cdef void find(self, const int64_t* keys, Py_ssize_t count, uint16_t* out) noexcept nogil


cdef class Lane:
    cdef BucketMap buckets
    cdef LaneView view
    cdef Stream* streams
    cdef object memory
    cdef Py_ssize_t record_bytes, pages_used, rows_left


cdef inline void next_page(Pages* pages) noexcept nogil:
    pages.count = min(pages.left, pages.page_size)
    pages.left -= pages.count
    pages.records = pages.pool + pages.page * pages.page_bytes
    if pages.left:
        pages.page = pages.links[pages.page]


cdef inline Pages first_page(const LaneView* lane, Py_ssize_t stream) noexcept nogil:
    cdef Pages pages
    pages.left = lane.counts[stream]
    pages.page = stream
    pages.page_size = lane.page_size
    pages.page_bytes = lane.page_bytes
    pages.pool = lane.pool
    pages.links = lane.links
    next_page(&pages)
    return pages
