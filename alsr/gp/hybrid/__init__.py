"""The hybrid learner's islands: nested sums of power products, with fitted constants."""
