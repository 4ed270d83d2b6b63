#!/usr/bin/env bash
# Start a one-node Slurm, run a small study through it, compare its scores with a local run's, and stop it.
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
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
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

study=$root/scripts/small_study.yaml
(cd "$work/local" && driftstudy run "$study" scores > "$work/local.log" 2>&1)
(cd "$work/cluster" && timeout 900 driftstudy run "$study" scores --profile slurm \
  --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 > "$work/cluster.log" 2>&1)
completed=$(scontrol show jobs | grep -c JobState=COMPLETED)
echo "Slurm completed $completed submissions."
python "$root/scripts/same_scores.py" "$work"/{local,cluster}/results/small/scores.csv
