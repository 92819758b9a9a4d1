#include "runtime/native/fork.h"

#include "runtime/devices/cpu/native/launch_tree.h"
#include "runtime/devices/cuda/native/stream.h"
#include "runtime/native/channel.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/scheduler.h"

static void before(void)
{
    runtime_lock();
    channels_lock();
}

static void after(void)
{
    channels_unlock();
    runtime_unlock();
}

static void in_child(void)
{
    channels_reset_in_child();
    channels_unlock();
    commands_abandon_epilogues();
    trees_abandon_stops();
    streams_reset_in_child();
    scheduler_reset_in_child();
    runtime_unlock();
}

const struct fork_hooks runtime_fork_hooks = {before, after, in_child};
