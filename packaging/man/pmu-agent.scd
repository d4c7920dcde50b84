pmu-agent(1)

# NAME

pmu-agent - count hardware events for every process, and serve them to Prometheus

# SYNOPSIS

*pmu-agent* [_OPTION_]...

# DESCRIPTION

*pmu-agent* opens one counter for each event and CPU, and uses BPF to charge the counts to the
process, thread, name and cgroup that was running. It serves the totals as Prometheus text at
_/metrics_, and to *pmu-top*(1) and *pmuctl*(1) on a Unix socket. CPU time, waiting time, context
switches and page faults are counted on every machine, with or without a PMU.

It needs root, Linux 5.15 or later with BTF, and cgroup v2. HTTP is spoken by a second process,
which has no privilege. The agent stays in the foreground and logs to standard error.

# OPTIONS

Defaults are in brackets. A _TIME_ takes a unit, as in 250ms or 5m; a bare number is seconds. A
count takes k, M or G. Events are written as for *perf-stat*(1), and *pmuctl list* names them.

@OPTIONS@
# CONFIGURATION

The file given to *--config* has lines of _KEY_ = _VALUE_, where each key is a long option. The
command line wins. Keys after a line [cpu:_GLOB_] apply only on CPU models that match.

# SIGNALS

*SIGHUP*
	Reads the configuration file again. After a bad file the old configuration goes on. The HTTP
	and socket options, certificates and passwords change only at a restart.

*SIGINT*, *SIGTERM*
	End the agent. However it ends, it leaves nothing in the kernel.

# FILES

_/etc/pmu-agent/pmu-agent.conf_
	The configuration file that _pmu-agent.service_ names.

_/run/pmu-agent/control_
	The default socket.

# EXIT STATUS

0 after SIGINT or SIGTERM, 1 for a failure at run time, 2 for bad usage or configuration.

# EXAMPLES

@EXAMPLES@

# SEE ALSO

*pmu-top*(1), *pmuctl*(1), *perf_event_open*(2), and the manual in _share/doc/pmu-agent_ below the
installation prefix.
