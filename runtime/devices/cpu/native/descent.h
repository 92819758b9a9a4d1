/* Lets the thread that has run a child of one work-group go on to run that child's descendants.
 *
 * A recursion may have millions of children that take a microsecond each, and all threads would
 * queue for the lock. So those without events that suit one thread stay on its own stack. The
 * oldest, which likely hold the most work, go to the scheduler whenever its threads could run dry.
 */
#pragma once

#include "runtime/devices/cpu/native/node.h"

/* Gives the scheduler a list of the first node's descendants, the latest first. */
typedef void share_children(struct node *first, struct node *children);

/* Whether the node runs in one piece, and Python need not see its children. */
bool descent_suits(const struct node *node);
/* Once it has run. */
bool descent_is_worthwhile(const struct node *node);
/* For such a node, once it has run. Leaves it no children. False if one lacked memory. */
bool descend(struct node *first, share_children *share);
