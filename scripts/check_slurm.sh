#!/usr/bin/env bash
# Start a one-node Slurm and run small studies through it. Check their scores against a local run's, their requests
# against docs/clusters.md, a method's own requests, and that a failing member of a group loses no finished run.
# Needs root and Debian or Ubuntu. It runs in its own network and mount namespaces, so it has only a loopback
# interface, and leaves any real Slurm configuration alone.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/.venv/bin:$PATH"

if [ "${1:-}" != --inside ]; then
  if ! command -v slurmctld slurmd sbatch munged ip | wc -l | grep -qx 5; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge iproute2
  fi
  exec unshare --net --mount "$0" --inside
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo  # Without a second address, Slurm cannot resolve "localhost".
work=$(mktemp -d)
chmod 755 "$work"
mkdir -p "$work"/{etc,state,spool,local,cluster} /etc/slurm
mount --bind "$work/etc" /etc/slurm  # The executor drops SLURM_CONF, so the file must be in the default place.
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MinJobAge=3600
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
PartitionName=large Nodes=ALL
CONF

daemons=()
stop() {
  status=$?
  [ $status -eq 0 ] || tail -n 20 "$work"/*.log
  scancel --user root || true
  kill "${daemons[@]}" || true
  wait
  umount /etc/slurm
  rm -rf "$work"
  exit $status
}
trap stop EXIT
start() {
  "$@" > "$work/$1.log" 2>&1 &
  daemons+=($!)
}
mungekey --create --keyfile "$work/munge.key"
start munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munged.pid" --seed-file "$work/munged.seed"
timeout 30 sh -c "until [ -S '$work/munge.socket' ]; do sleep 0.2; done"
start slurmctld -D
start slurmd -D -N localhost
timeout 60 sh -c 'until sinfo --noheader --format %t 2> /dev/null | grep -qx idle; do sleep 1; done'

on_cluster() {
  timeout 900 driftstudy run "$@" --profile slurm --default-resources slurm_partition=main \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 --latency-wait 2
}

study=$root/scripts/small_study.yaml
(cd "$work/local" && driftstudy run "$study" scores > "$work/local.log" 2>&1)
(cd "$work/cluster" && on_cluster "$study" scores --full-log > "$work/cluster.log" 2>&1)
python "$root/scripts/same_scores.py" "$work"/{local,cluster}/results/small/scores.csv
scontrol --oneliner show jobs | python "$root/scripts/slurm_requests.py" "$work/cluster.log"

mkdir "$work/own"
cd "$work/own"
cat > study.yaml <<STUDY
streams: [{name: short, generator: sine, concepts: [1], rows_per_concept: 1500}]
methods: [{name: majority, threads: 2, minutes: 7, resources: {mem_mb: 1234, slurm_partition: large}}]
STUDY
on_cluster study.yaml scores --until run_majority > "$work/own.log" 2>&1
scontrol --oneliner show jobs | grep Comment=rule_run_majority \
  | grep -q 'TimeLimit=00:07:00 .*Partition=large .*NumCPUs=2 .*MinMemoryNode=1234M'
echo "A method got its own cores, memory, time and partition."

# Two runs share a submission, and the second fails. Snakemake then deletes the outputs of both.
cp -r "$root/scripts/failing_group" "$work"
cd "$work/failing_group"
touch broken
if on_cluster study.yaml scores --groups run=runs --group-components runs=2 --retries 0 > "$work/failing.log" 2>&1; then
  echo "The study succeeded, although a run failed." >&2
  exit 1
fi
diff <(printf 'finished\nfailed\n') outcomes
rm broken
driftstudy run study.yaml scores > "$work/resumed.log" 2>&1
diff <(printf 'finished\nfailed\nfinished\n') outcomes
echo "After a member of a group failed, only its run was repeated."
