#!/bin/bash
# An own worker under Slurm. This example has not been run.
# It scores what waits, and then gives up its node. At the time limit, SIGTERM hands its job back.
#SBATCH --job-name=datajoust-worker
#SBATCH --array=1-4
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --gpus=1
#SBATCH --time=04:00:00

export DATAJOUST_WORKER_TOKEN="$(cat ~/.datajoust-worker-token)"
export DATAJOUST_HOME="/tmp/datajoust-$USER"  # on the node's own disk, since the cache relies on file locks
exec datajoust worker --url https://joust.example.org --queues scoring --exit-when-idle
