/* What a thread needs in order to run kernels, be it ours or the application's. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Notes the CPUs that the pool will use: those of the calling thread. */
void thread_configure(void);
bool thread_start(void *(*function)(void *), void *argument);
const cpu_set_t *thread_cpus(void);
uint32_t thread_cpu_count(void);
/* The place of the current CPU among the pool's. */
uint32_t thread_cpu_rank(void);
bool thread_has_stack_for_kernels(void);
/* The calling thread's own memory, valid until its next call. NULL if memory ran out. */
char *thread_scratch(size_t size);
/* Gives the scratch memory back if it is very large. */
void thread_trim_scratch(void);
