"""Factor, filter, fuse: many learners on shares of a table, combined into one model."""
