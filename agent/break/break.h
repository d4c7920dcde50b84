/* pmuctl break: stops a thread at its Nth event. */
#pragma once

/* Returns the exit status. */
int break_run(int argc, char **argv);
