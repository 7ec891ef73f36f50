#!/bin/bash
# sbatch [--nodes=N] mpi.sbatch CAMPAIGN.toml DIR
#SBATCH --job-name=alsr
#SBATCH --time=04:00:00
#SBATCH --mem-per-cpu=1G
#SBATCH --output=alsr-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --ntasks-per-node=10
#SBATCH --cpus-per-task=4
#SBATCH --signal=USR1@120

campaign="${1:?give a campaign file and a results folder}"
out="${2:?give a results folder}"
export SLURM_EXPORT_ENV=ALL  # or tasks would lose the modules under --export=NONE
# SIGTERM means stop: let the tasks checkpoint, and leave any requeue to Slurm.
trap 'exit 143' TERM
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit --mpi="$(alsr job mpi)" \
    alsr run "$campaign" --out "$out" --batch mpi
alsr job requeue "$campaign" --out "$out" --batch mpi "$SECONDS"
