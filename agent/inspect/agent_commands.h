/* The pmuctl commands that talk to the agent. Each returns the exit status. */
#pragma once

int control_run_status(int argc, char **argv);
int control_run_pause(int argc, char **argv);
int control_run_resume(int argc, char **argv);
