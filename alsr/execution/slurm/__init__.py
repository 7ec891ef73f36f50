"""Submit campaigns to Slurm, and keep them going there."""
