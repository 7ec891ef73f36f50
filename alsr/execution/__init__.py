"""Run a campaign: on local processes, over MPI, or through Slurm."""
