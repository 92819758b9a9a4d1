/* Starts a process that the application never meets: it sends no SIGCHLD, and wait() skips it. */
#pragma once

/* python: begin */
/* `streams`, all above 2, become its standard ones, and it gets no other file. It leads a new
   process group. Returns minus an errno, or its id, or 0 where an emulator hides that. */
int process_start(char **arguments, char **environment, int *streams);
/* python: end */
