/* The commands that are ready or running, and how many threads each should have.
 * All of it needs the lock. */
#pragma once

#include "runtime/scheduler/native/team.h"

enum { SMALL_NS = 20000 }; /* below this, a command is not worth a wake-up */

enum urgency {
    WAKE_ALL,       /* a thread for everything */
    WAKE_UNHURRIED, /* small commands can wait a moment for a thread that is awake anyway */
    WAKE_ONE_FEWER  /* and a short command leaves room for the thread that enqueued it */
};

/* The others follow by `job.next`: by priority, and then oldest first. */
struct command *jobs_first(void);
/* Takes in the commands that the graph has made ready. */
void jobs_collect(void);
void jobs_wake_threads(enum urgency urgency);
/* The monitor's turn: finds threads for the commands that have not started, or do not end. */
void jobs_review(void);
/* Fails them all. In a forked child, the threads that would finish them are missing. */
void jobs_abandon(void);

bool job_is_small(const struct job *job);
uint32_t job_vacancies(const struct job *job);
/* Decides on its threads, from `work.cost_ns`. Nobody may be working on it. */
void job_plan(struct command *command);
/* Its team, which is made on first need. NULL if one thread is to run it alone. */
struct team *job_team(struct command *command);
/* All its pieces have run. The caller must see to threads for the commands that follow. */
void job_finish(struct command *command, uint64_t busy_ns, bool succeeded);
void job_leave_team(const struct member *member);
