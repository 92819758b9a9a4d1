/* What a checked launch shares with the runtime. runtime/check/state.py is the other side. */
#pragma once
#include "../primitives.h"

#define ROUTINE __attribute__((always_inline))
#define HELPER static inline __attribute__((always_inline))

/* The first objects stand for pointers without one; compiler/check/objects.py numbers them too. */
enum { UNKNOWN_OBJECT, TRUSTED_OBJECT, NULL_OBJECT, WILD_OBJECT, FIRST_OBJECT };
/* How an access is made, and which ways an object forbids. */
enum { READS = 1, WRITES = 2, ATOMICALLY = 4, MAY_HOLD_GAPS = 8, IS_LOCAL = 16 };
enum fault {
    BOUNDS, ALIGNMENT, FORBIDDEN, RACE, UNWRITTEN, BARRIER, DIVISION, TEXEL, PACKET, RESERVATION
};

typedef struct {
    ulong base, size;
    ulong shadow; /* its first write cell, or 0 */
    ulong flags;  /* and from bit 8 on, a block's size when it was allocated */
} Object;

/* The first time that a fault happened at a site. */
typedef struct {
    uint key; /* site << 8 | how << 4 | fault, plus 1 */
    uint object;
    ulong count;
    ulong offset, bytes, other;
    ulong id[3];
} Finding;

#define MAX_FINDINGS 64

typedef struct {
    ulong epoch, epochs; /* the launch's first, and how many it has */
    ulong group_epochs;  /* how many each group has */
    ulong read_distance; /* from a write cell to its read cell, in cells */
    ulong zero, nonce, shadow, shadow_bytes;
    uint object_count;
    uint has_unknown_memory; /* shared virtual memory may be anywhere */
    uint finding_count, ran_out_of_epochs;
    ushort runs_alone, takes_turns;
    uint block_count;
    Finding findings[MAX_FINDINGS];
    /* Then the blocks: all that pointers may lead into, by address. A freed one has a size of 0. */
    Object objects[];
} State;

/* A work-item's own. Epochs count the barriers that have fenced each kind of memory. */
typedef struct {
    ulong launch_epoch, group_epoch, last_epoch, local_epoch, global_epoch;
    ulong item, read_distance, meeting;
} Context;

HELPER global State *state(void) { return (global State *)__lanecl_check_state(); }

void __serial_check_record(global State *state, uint key, uint object, ulong offset, ulong bytes,
                           ulong other, ulong x, ulong y, ulong z);

HELPER void report(enum fault fault, uint site, uint how, uint object, ulong offset, ulong bytes,
                   ulong other) {
    uint key = (site << 8 | (how & (READS | WRITES | ATOMICALLY)) << 4 | fault) + 1;
    __serial_check_record(state(), key, object, offset, bytes, other, __lanecl_global_id_0(),
                          __lanecl_global_id_1(), __lanecl_global_id_2());
}
