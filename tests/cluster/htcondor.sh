#!/usr/bin/env bash
# A campaign in a personal HTCondor pool. One search is killed after HTCondor has fetched its checkpoint.
# Usage: htcondor.sh CWSEARCH [PREFIX]. It needs HTCondor's daemons, which Debian 13's package condor has and
# conda-forge's htcondor lacks. The system service need not run.
export TMPDIR=/var/tmp # DAGMan refuses to keep its log in /tmp
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
prefix=$(realpath "${2:-/usr}")
[[ -x $prefix/sbin/condor_master ]] || fail "there is no condor_master in $prefix/sbin"
prepare 1e-7

state=$scratch/condor
mkdir -p "$state"/{log,spool,execute,lock,run}
export CONDOR_CONFIG=$state/condor_config PATH=$prefix/bin:$prefix/sbin:$PATH
cat >"$CONDOR_CONFIG" <<EOF
RELEASE_DIR = $prefix
LIBEXEC = $prefix/libexec/condor
LOCAL_DIR = $state
LOCK = $state/lock
RUN = $state/run
REQUIRE_LOCAL_CONFIG_FILE = false
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = 127.0.0.1
ALLOW_WRITE = 127.0.0.1
ALLOW_DAEMON = 127.0.0.1
ALLOW_NEGOTIATOR = 127.0.0.1
ALLOW_ADMINISTRATOR = 127.0.0.1
BASE_CGROUP =
NUM_CPUS = 2
RUNBENCHMARKS = false
use FEATURE : PartitionableSlot
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
SCHEDD_INTERVAL = 2
UPDATE_INTERVAL = 2
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
EOF
# HTCondor takes no jobs from root, so its programs see themselves as another user.
as_user() { unshare --map-user=daemon --map-group=daemon "$@"; }
as_user condor_master -f &
trap '(($? == 0)) || tail -n 25 "$state"/log/*Log* "$work"/*/logs/* "$work"/*/*.dagman.out' EXIT
pool_is_up() { sleep 1 && as_user condor_q &>/dev/null; }
wait_for 90 pool_is_up

campaign="the \"campaign\" of Ann's"
"$cwsearch" split --for=htcondor --jobs=3 --fetch-interval=2 --folder="$campaign" -- search @search.cfg -o "Ann's result"
# The jobs must need nothing but what travels with them.
rm -r "the 'data'" "sky points.txt" search.cfg
as_user "$campaign/submit.sh"
checkpoint_is_fetched() { [[ -n $(find "$state/spool" -name '*.shard-1-of-3.checkpoint' 2>/dev/null) ]]; }
wait_for 120 checkpoint_is_fetched
wait_for 60 kill_shard 1
wait_for 600 grep -q 'EXITING WITH STATUS' "$campaign/search.dag.dagman.out"
grep 'EXITING WITH STATUS 0' "$campaign/search.dag.dagman.out"
grep -E 'signal 9|return value 137' "$campaign/logs/jobs.log"
grep -m 3 Resuming "$campaign/logs/shard-1.log"
require_whole "Ann's result"
