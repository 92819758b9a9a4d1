/* Keeps our threads out of libcuda while the exit of the process tears it down. The thread that
 * exits may still call it, as the application's own handlers may use OpenCL. */
#pragma once

#include <stdbool.h>

/* python: begin */
/* Call it after cuInit, on the application's thread. */
void exit_watch(void);
/* Each that returns true needs its counterpart. */
bool assembler_enter(void);
void assembler_leave(void);
/* python: end */

bool library_enter(void);
void library_leave(void);
void exit_reset_in_child(void);
