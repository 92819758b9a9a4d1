/* A launch that enqueues on the device, and all that descends from it: its *launch tree*.
 *
 * Children are commands like any other, but join no queue's list. Those that a kernel enqueues wait
 * in its node until it has run, so most enqueues take no lock. A command completes when its children
 * have. Only the root and commands with an event can show that, so the others pass their children
 * on to their own parent, and a long chain of kernels takes no more memory than a short one.
 */
#pragma once

#include "runtime/devices/cpu/native/node.h"

/* python: begin */
/* Lets a node go on that was posted to CHANNEL_CHILDREN. Unless `succeeded`, it fails. */
void node_resume(struct node *node, bool succeeded);
/* python: end */

const struct command_class *tree_launch_class(void);
const struct command_class *tree_marker_class(void);
/* In a forked child, under the lock: the nodes that were with the parent's Python fail. */
void trees_abandon_stops(void);
void tree_note(struct launch_tree *tree, enum trouble trouble);
/* Lets `child` start when the flags of enqueue_kernel allow. It must be held by command_hold. */
void tree_add(struct node *enqueuer, struct node *child, int64_t flags);
/* For a kernel that keeps meeting a full queue: starts its children that need not wait for it. */
void tree_make_room(struct node *enqueuer);
