/* A pipe in memory. runtime/memory/pipe.py writes its first state. */
#pragma once

/* Each end counts packets, and takes no lock: a work-item never waits for another's commit. */
typedef struct __attribute__((aligned(128))) {
    long available;  /* free slots for writers, packets for readers */
    ulong reserved;  /* so far, and therefore the next position */
    ulong committed; /* in any order */
    ulong passed_on; /* to the other end; all positions before it are committed */
} End;

typedef struct {
    uint packet_bytes, capacity;
    uint slot_mask; /* there are a power of two of slots */
    End writers, readers;
    uchar slots[];
} Pipe;

/* A reserve_id_t is a count of packets above their first position's low half. */
#define NO_RESERVATION (~0UL)
#define RESERVED_PACKETS(id) ((int)((id) >> 32))
