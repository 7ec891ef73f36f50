"""How many threads a search wants. This is imported before NumPy, so it imports nothing."""

ISLANDS = 4  # the paper's Table 1

# A search's threads are its islands; a library's own would compete with them.
SINGLE_THREADED = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
