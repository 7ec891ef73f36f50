"""Evolution of expression trees, for the learners of the FlexGP family."""
