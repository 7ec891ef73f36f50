"""Read tables of measurements as people save them."""
