pmu-top(1)

# NAME

pmu-top - show who used the CPUs and their counters

# SYNOPSIS

*pmu-top* [_OPTION_]... [*--* _COMMAND_...]

# DESCRIPTION

*pmu-top* measures for one second, prints a table of the processes that ran, however briefly, and
exits. If the socket of a *pmu-agent*(1) is reachable and no counting option is given, it reads from
that agent and takes no counters. Otherwise it counts by itself, which needs root.

With a _COMMAND_, it runs that and counts it and all its descendants.

An event that the machine cannot count has no column; it never reads as zero.

# OPTIONS

Defaults are in brackets. A _TIME_ takes a unit, as in 250ms or 5m; a bare number is seconds.
Events are written as for *perf-stat*(1), and *pmuctl list* names them.

@OPTIONS@
# EXIT STATUS

0 for success, 1 for a failure at run time, 2 for bad usage. With a _COMMAND_, that command's.

# EXAMPLES

@EXAMPLES@

# SEE ALSO

*pmu-agent*(1), *pmuctl*(1), *perf-stat*(1), and the manual in _share/doc/pmu-agent_ below the
installation prefix.
