#!/bin/bash
# sbatch --dependency=afterany:JOB aggregate.sbatch DIR
#SBATCH --job-name=alsr
#SBATCH --time=04:00:00
#SBATCH --mem-per-cpu=1G
#SBATCH --output=alsr-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2

out="${1:?give a results folder}"
alsr job clean "$out"
alsr compact "$out"
status=$?
alsr report "$out" || exit
exit "$status"
