/* Runs a launch's work-groups on the host's threads. */
#pragma once

/* python: begin */
const struct command_class *cpu_launch_class(void);
/* python: end */
