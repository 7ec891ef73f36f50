"""Active learning: ensembles, uncertainty, samplers, the ask/tell loop and the judge."""
