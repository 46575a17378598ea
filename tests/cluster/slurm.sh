#!/usr/bin/env bash
# A campaign on a one-node Slurm of its own, in which one search is killed and one job meets its time limit; then srun.
# It needs root, and Debian's slurm-wlm and munge. Their system services need not run.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
prepare 1e-7

state=$scratch/slurm
mkdir "$state"
mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munge.pid" \
    --log-file="$state/munge.log" --seed-file="$state/munge.seed"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=all Nodes=localhost Default=YES State=UP
EOF
slurmctld -D 2>"$state/slurmctld.log" &
slurmd -D 2>"$state/slurmd.log" &
trap '(($? == 0)) || tail -n 20 "$state"/*.log "$work"/*/logs/*' EXIT
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { sleep 1 && [[ -z $(squeue --noheader) ]]; }
wait_for 60 node_is_idle

campaign='the "campaign"'
"$cwsearch" split --for=slurm --jobs=3 --folder="$campaign" -- search @search.cfg -o "Ann's result"
"$campaign/submit.sh"
wait_for 120 kill_shard 0
wait_for 300 test -e "$campaign/shards/cwsearch.shard-2-of-3.checkpoint"
# This is the signal that precedes the time limit.
scancel --batch --signal=USR1 1_2
wait_for 600 queue_is_empty
grep Resuming "$campaign/logs/job-1_0.log"
grep Resuming "$campaign/logs/job-1_2.log"
require_whole "Ann's result"

srun --ntasks=2 --mem=500M "$cwsearch" search @search.cfg --shard=auto -o part
"$cwsearch" merge -o merged part.shard-{0,1}-of-2
require_whole merged
scontrol shutdown
