/* What one user can do to blind or bloat the agent. These are bodies for workers, and never end. */
#pragma once

/* Takes ever new names, as fast as it can. */
void storm_of_renames(void *unused);

/* Runs about 150 brief processes a second, each under a new name. */
void storm_of_names(void *unused);

/* Makes and removes cgroups with paths of 1,000 bytes. With an argument, it visits each. */
void storm_of_cgroups(void *visits);
