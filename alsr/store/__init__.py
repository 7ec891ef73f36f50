"""Results on disk: immutable HDF5 segments, and the `results.h5` that is built from them."""
