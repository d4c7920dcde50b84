pmuctl(1)

# NAME

pmuctl - inspect the performance counters, and control pmu-agent

# SYNOPSIS

*pmuctl* _COMMAND_ [_OPTION_]...

# OPTIONS

Every command takes these. Defaults are in brackets.

@OPTIONS@
# COMMANDS

@COMMANDS@
# EXIT STATUS

0 for success, 1 for a failure at run time, 2 for bad usage.

# SEE ALSO

*pmu-agent*(1), *pmu-top*(1), *perf-list*(1), and the manual in _share/doc/pmu-agent_ below the
installation prefix.
