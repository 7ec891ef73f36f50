"""Problems: the catalogue, and those that users define."""
