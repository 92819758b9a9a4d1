/* The threads that work on a command, and how its pieces are shared among them without a lock.
 *
 * Each member starts with an equal, contiguous share in a cache line of its own. It takes chunks
 * from the front; when it has none left it steals the back half of another share. Whoever reports
 * the last pieces finishes the command. A member that holds no pieces delays nobody.
 *
 * A team can go on to another command. Each is a *round*, whose number is in every share, so a
 * member that is late takes nothing by mistake.
 *
 * If pieces may wait for each other, all start in the first member's share, and are taken one at a
 * time. So the lowest unfinished piece is always running, and any other that has not started can
 * go to a new member.
 */
#pragma once

#include "runtime/commands/native/command.h"
#include <pthread.h>
#include <stdatomic.h>

enum { CACHE_LINE = 64 };

struct team {
    /* These never change. */
    const struct queue *queue; /* only to compare: it may be gone */
    uint32_t capacity;
    bool one_at_a_time, has_rounds;

    /* Under the lock. */
    _Alignas(CACHE_LINE) struct command *command; /* NULL between rounds */
    uint32_t members, dealt;
    bool has_waiter; /* an application's thread is among the members */
    uint64_t submissions, submission_ns; /* the queue's count, and when it was seen to change */

    /* Stored with release and loaded with acquire: a member that sees a round sees all of it. */
    _Alignas(CACHE_LINE) atomic_uint round;
    atomic_uint least_chunk; /* relaxed: a member that reads a later round's takes nothing */
    struct {
        struct command *command;
        uint64_t first, end, pieces_per_unit;
    } terms; /* read only by members that hold pieces, which keeps the round from ending */

    /* Acquire and release: the member that brings it to 0 sees what all have written. */
    _Alignas(CACHE_LINE) atomic_uint unreported;
    atomic_ulong busy_ns; /* these two are relaxed, since `unreported` orders them */
    atomic_bool has_failed;
    pthread_mutex_t stealing; /* if one at a time: no thief may overlook what another is moving */

    struct {
        _Alignas(CACHE_LINE) atomic_ulong units; /* relaxed: it passes on numbers, and no data */
        bool has_member;
    } shares[];
};

struct member {
    struct team *team;
    uint32_t index, round;
    uint32_t units; /* taken, and not yet reported */
};

/* These need the lock. */

/* NULL if memory ran out. free() it when it has neither members nor a command. */
struct team *team_create(const struct command *command, bool has_rounds);
bool team_has_another_round(const struct team *team);
/* Starts a round. The first has a share for each of the job's threads, others for each member. */
void team_deal(struct team *team, struct command *command);
/* It gets share `wish`, modulo those that were dealt, if that is free. */
struct member team_join(struct team *team, uint32_t wish);
void team_leave(const struct member *member);

/* These do not. */

/* Takes pieces from the member's own share. Their command is `terms.command`. */
bool team_take(struct member *member, uint64_t *first, uint64_t *end);
/* Refills its share. False when nothing is left but what others have in hand. */
bool team_steal(const struct member *member);
/* It has run what it has taken. True if that completes the round. */
bool team_report(struct member *member, uint64_t busy_ns, bool succeeded);
/* True if the team has gone on to another round, which becomes the member's. */
bool team_catch_up(struct member *member);
