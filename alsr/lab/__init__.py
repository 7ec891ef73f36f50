"""For a scientist with rows of data: the formula so far, and the next experiment."""
