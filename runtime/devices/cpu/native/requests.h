/* Answers the built-in functions of device-side enqueue, on the thread that runs the kernel. */
#pragma once

#include "runtime/devices/cpu/native/launch_tree.h"

/* python: begin */
/* What a child takes up in its queue, besides its arguments. */
#define CHILD_BYTES 64

/* Makes a launch the root of `tree`, of which Python has filled in the rest. */
void tree_start(struct launch_tree *tree, struct command *root);
/* python: end */
