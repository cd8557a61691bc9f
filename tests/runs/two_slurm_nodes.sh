#!/bin/bash
# Starts a Slurm cluster with the nodes n1 and n2 on the loopback interface, and runs a command on
# n1. It must be the first process of new pid, mount, network and host name namespaces, so that
# nothing outside sees the cluster and all of it ends with the command.
set -euo pipefail
[ $$ = 1 ] || { echo "$0: not in a pid namespace of its own" >&2 && exit 2; }

mount -t tmpfs none /run
home=/run/cluster
mkdir -m 755 /run/munge $home $home/state $home/n1 $home/n2 $home/tmp
# Open MPI names its files after the host and the pid, which another such cluster has too.
export TMPDIR=$home/tmp

ip link set lo up
# getaddrinfo takes a host whose only address is 127.0.0.1 to have no IPv4.
ip address add 127.0.0.2/8 dev lo
echo "127.0.0.1 localhost n1 n2" >$home/hosts
mount --bind $home/hosts /etc/hosts
hostname n1

(umask 077 && head -c 128 /dev/urandom >$home/key)
munged --force --key-file $home/key --log-file $home/munge.log --seed-file $home/seed 2>/dev/null

export SLURM_CONF=$home/slurm.conf
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=n1(127.0.0.1)
SlurmUser=root
StateSaveLocation=$home/state
SlurmctldPidFile=$home/controller.pid
SlurmctldLogFile=$PWD/controller.log
SlurmdSpoolDir=$home/%n
SlurmdPidFile=$home/%n.pid
SlurmdLogFile=$PWD/%n.log
TmpFS=$home/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/linear
SchedulerParameters=batch_sched_delay=0
NodeName=n1 NodeAddr=127.0.0.1 Port=7001 CPUs=2
NodeName=n2 NodeAddr=127.0.0.1 Port=7002 CPUs=2
PartitionName=all Nodes=n1,n2 Default=YES State=UP
END
slurmctld
slurmd -N n1
unshare --uts sh -c 'hostname n2 && slurmd -N n2'
until [ "$(sinfo --noheader --states idle --format %D)" = 2 ]; do sleep 0.1; done
"$@"
