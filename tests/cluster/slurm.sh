#!/usr/bin/env bash
# A campaign on a one-node Slurm of its own, in which one search is killed and one job meets its time limit; then srun,
# a campaign that is larger than the queue, and one for GPUs that the node lacks.
# It needs root, and Debian's slurm-wlm and munge. Their system services need not run.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
prepare "${2:-1e-7}"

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
MaxJobCount=12
MinJobAge=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 Gres=gpu:1
PartitionName=gpu Nodes=localhost State=UP
PartitionName=all Nodes=localhost Default=YES State=UP
EOF
echo "Name=gpu File=/dev/null" >"$state/gres.conf"
slurmctld -D 2>"$state/slurmctld.log" &
slurmd -D 2>"$state/slurmd.log" &
trap '(($? == 0)) || tail -n 20 "$state"/*.log "$work"/*/logs/*' EXIT
node_is_idle() { [[ $(sinfo --noheader --partition=all --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { sleep 1 && [[ -z $(squeue --noheader) ]]; }
wait_for 60 node_is_idle

campaign='the "campaign"'
"$cwsearch" split --for=slurm --jobs=3 --folder="$campaign" -- search @search.cfg -o "Ann's result"
"$campaign/submit.sh"
array=$(squeue --noheader --name=cwsearch --format=%F | sort -u)
wait_for 120 kill_shard 0
wait_for 300 test -e "$campaign/shards/cwsearch.shard-2-of-3.checkpoint"
# This is the signal that precedes the time limit.
scancel --batch --signal=USR1 "${array}_2"
wait_for 600 queue_is_empty
grep Resuming "$campaign/logs/job-${array}_0.log"
grep Resuming "$campaign/logs/job-${array}_2.log"
require_whole "Ann's result"

srun --ntasks=2 --mem=500M "$cwsearch" search @search.cfg --shard=auto -o part
"$cwsearch" merge -o merged part.shard-{0,1}-of-2
require_whole merged

"$cwsearch" split --for=slurm --jobs=20 --folder=large -- search @search.cfg -o large-result
large/submit.sh | tee submitted
grep -E 'Submitted ([1-9]|1[01]) tasks for 20 shards' submitted
wait_for 600 queue_is_empty
require_whole large-result

"$cwsearch" split --for=slurm --jobs=1 --folder=on-gpu -- search @search.cfg --backend=cuda -o gpu-result
CUDA_VISIBLE_DEVICES='' on-gpu/submit.sh --partition gpu
[[ $(squeue --noheader --name=cwsearch-merge --format=%P) == all ]] || fail "the merge is in the GPU's partition"
is_requeued() { sleep 1 && scontrol show job | grep -q 'Restarts=1' && [[ $(squeue --noheader --partition=gpu --format=%t) == PD ]]; }
wait_for 120 is_requeued
grep 'cannot search' on-gpu/logs/job-*.log
[[ -z $(ls on-gpu/shards) ]] || fail "a GPU job searched without a GPU"
scontrol show job | grep ExcNodeList=localhost
scontrol shutdown
