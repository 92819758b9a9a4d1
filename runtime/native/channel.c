#include "runtime/native/channel.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHORT_BACKLOG = 16, NAP_US = 200, MAX_NAPS = 25 };

struct letter {
    uintptr_t token;
    struct letter *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct letter *first, *last;
    uint64_t sent, received;
    uint64_t excused; /* backlog beyond the short one, for which nobody waits */
    pthread_cond_t posted;
} channels[CHANNEL_COUNT];
static __thread unsigned received_channels; /* a bit for each */

bool channel_post(enum channel channel, uintptr_t token)
{
    struct letter *letter = malloc(sizeof *letter);
    if (!letter)
        return false;
    *letter = (struct letter){.token = token};
    pthread_mutex_lock(&lock);
    if (channels[channel].first)
        channels[channel].last->next = letter;
    else
        channels[channel].first = letter;
    channels[channel].last = letter;
    channels[channel].sent++;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&channels[channel].posted);
    return true;
}

uintptr_t channel_receive(enum channel channel)
{
    received_channels |= 1u << channel;
    pthread_mutex_lock(&lock);
    while (!channels[channel].first)
        pthread_cond_wait(&channels[channel].posted, &lock);
    struct letter *letter = channels[channel].first;
    channels[channel].first = letter->next;
    channels[channel].received++;
    pthread_mutex_unlock(&lock);
    uintptr_t token = letter->token;
    free(letter);
    return token;
}

void channel_let_catch_up(enum channel channel)
{
    if (received_channels >> channel & 1)
        return;
    pthread_mutex_lock(&lock);
    uint64_t sent = channels[channel].sent;
    int naps = 0;
    while (channels[channel].received + SHORT_BACKLOG + channels[channel].excused < sent) {
        if (naps++ == MAX_NAPS) {
            /* The receiver is in a slow callback, which may even wait for this thread. */
            channels[channel].excused = 2 * (sent - channels[channel].received);
            naps = 0;
            break;
        }
        pthread_mutex_unlock(&lock);
        usleep(NAP_US);
        pthread_mutex_lock(&lock);
    }
    if (naps)
        channels[channel].excused /= 2;
    pthread_mutex_unlock(&lock);
}

void channels_lock(void)
{
    pthread_mutex_lock(&lock);
}

void channels_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* What the parent had yet to hear, such as a kernel's printf output, is the parent's business. */
void channels_reset_in_child(void)
{
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        channels[channel].first = NULL;
        channels[channel].received = channels[channel].sent;
        pthread_cond_init(&channels[channel].posted, NULL);
    }
}

static __thread sigset_t saved_mask;

void signals_block(void)
{
    /* A fault must still reach the application's handler: blocked, it would kill outright. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t mask;
    sigfillset(&mask);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&mask, faults[i]);
    pthread_sigmask(SIG_SETMASK, &mask, &saved_mask);
}

void signals_restore(void)
{
    pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
}
