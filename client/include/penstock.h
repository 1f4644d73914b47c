/* libpenstock: publish structs to a Penstock appliance, and subscribe to them. C99 or later.
 *
 * Strings are UTF-8, and are copied. A struct that starts with `struct_size` may gain members:
 * zero it, and set that to its `sizeof`. Handles are of no use in a forked child, which may only
 * close them. */
#ifndef PENSTOCK_H
#define PENSTOCK_H

#include <penstock/describe.h>
#include <stddef.h>
#include <stdint.h>

/* Or else C++ would take a later release's values to be impossible. */
#ifdef __cplusplus
#define PENSTOCK_ANY_INT : int
#else
#define PENSTOCK_ANY_INT
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): these are C's. */

/* Errors are negative. */
typedef enum penstock_status PENSTOCK_ANY_INT {
  PENSTOCK_OK = 0,
  PENSTOCK_NOTHING = 1,     /* the wait ended with nothing to deliver */
  PENSTOCK_FAILED = -1,     /* the same call would fail again */
  PENSTOCK_UNAVAILABLE = -2 /* the appliance is down or timed out; the call may succeed later */
} penstock_status;

/* The cause of this thread's latest error, for people. It lasts until its next error. */
const char* penstock_error(void);

const char* penstock_version(void);

/* How to reach an appliance. A null pointer to this gives every default. */
typedef struct penstock_appliance {
  size_t struct_size;
  const char* address; /* a control socket's path, or HOST:PORT; default: $PENSTOCK_SOCKET */
  const char* token;   /* for HOST:PORT; default: $PENSTOCK_TOKEN */
  int64_t timeout_ms;  /* how long a silent appliance is waited for; default: 10 s */
} penstock_appliance;

/* Publishing. Threads may share a publisher. */

typedef struct penstock_publisher penstock_publisher;

/* Refuses a type that does not fit the channel's schema, naming the field. */
penstock_status penstock_publisher_open(const penstock_appliance* appliance, const char* channel,
                                        const penstock_type* type, penstock_publisher** publisher);

/* The same, for a channel with a journal: an event counts as acknowledged only once it is on the
 * disk, and a restart of the appliance neither loses nor repeats it there. */
penstock_status penstock_publisher_open_durable(const penstock_appliance* appliance,
                                                const char* channel, const penstock_type* type,
                                                penstock_publisher** publisher);

/* Copies the struct and what it points to, and waits only while too much is unacknowledged.
 * After an error the event has not been taken. */
penstock_status penstock_publish(penstock_publisher* publisher, const void* event);

/* Waits until the appliance has every event that was published before the call. */
penstock_status penstock_flush(penstock_publisher* publisher);

/* Flushes, but cannot report a failure. Takes null too. */
void penstock_publisher_close(penstock_publisher* publisher);

/* Subscribing. One thread at a time may use a subscriber. */

typedef struct penstock_subscriber penstock_subscriber;

/* Status messages pass too, as with `penctl sub add --include status`. */
#define PENSTOCK_INCLUDE_STATUS 1u
/* It begins with the last value of every matching key, or the open orders. Needs a journal. */
#define PENSTOCK_SNAPSHOT 2u

typedef struct penstock_subscription {
  size_t struct_size;
  const char* channel;
  const char* filter; /* default: every event */
  const char* follow; /* a life cycle of the schema, such as "order"; default: none */
  uint64_t flags;
  /* These three need a journal. A durable subscription or a queue is made if it does not exist, and
   * only then does `from` count for it. */
  const char* from;    /* as `penctl tail --from` takes it; default: now */
  const char* durable; /* the name of a durable subscription to take over */
  const char* queue;   /* or of a queue to join */
  const char* member;  /* a name, under which it gets the channel's views and is in them */
} penstock_subscription;

/* Returns once the subscription is in force. It lasts until it is closed or the process dies.
 * Events arrive as `type`, which may lack fields of the channel's schema, or derive from it. */
penstock_status penstock_subscribe(const penstock_appliance* appliance,
                                   const penstock_subscription* subscription,
                                   const penstock_type* type, penstock_subscriber** subscriber);

/* One subscriber for up to 16 channels, each with its own type, whose events come in causal order:
 * none before one that its publisher had received. */
penstock_status penstock_subscribe_causal(const penstock_appliance* appliance, size_t count,
                                          const penstock_subscription* const* subscriptions,
                                          const penstock_type* const* types,
                                          penstock_subscriber** subscriber);

/* Receives the native stream that an operator's subscription sends `to` ADDR:PORT, from the first
 * event that it sees. A multicast group is joined at `local_address` (default: 127.0.0.1). For
 * twins that send to two addresses, give both with a comma between them, and likewise two local
 * ones. */
penstock_status penstock_join(const char* to, const char* local_address, const penstock_type* type,
                              penstock_subscriber** subscriber);

/* Pass over a kind that you do not know. */
typedef enum penstock_delivery_kind PENSTOCK_ANY_INT {
  PENSTOCK_EVENT = 0,
  PENSTOCK_GAP = 1,         /* events are missing for good */
  PENSTOCK_NEW_SESSION = 2, /* numbers start again, and events may have been missed */
  PENSTOCK_END_OF_SESSION = 3,
  PENSTOCK_STALE = 4,     /* the feed has stopped, or nothing has come from the appliance for 5 s */
  PENSTOCK_LIVE = 5,      /* it is stale no longer */
  PENSTOCK_CAUGHT_UP = 6, /* the replay or the snapshot is over */
  PENSTOCK_VIEW = 7       /* the channel's members have changed */
} penstock_delivery_kind;

/* Each list of names ends in a null pointer. */
typedef struct penstock_view {
  uint64_t number;
  const char* const* members; /* the eldest first */
  const char* const* joined;  /* these three since the view before */
  const char* const* left;
  const char* const* failed;
} penstock_view;

/* It and all that it points to belong to the subscriber, and last until its next `penstock_poll`.
 * It may gain members. */
typedef struct penstock_delivery {
  penstock_delivery_kind kind;
  uint64_t number;           /* in the session, from 1: the event's, or the first missing one's */
  uint64_t lost;             /* the events in a gap; 0 if it is not known */
  const void* event;         /* a struct of the subscriber's type, or null for any other kind */
  const char* type_name;     /* the type that the event was published as */
  const char* message;       /* what any other kind means, for people */
  const penstock_view* view; /* null for any other kind */
  uint32_t tries;            /* in a queue: how often the event has been delivered, counting this */
  uint32_t source;           /* in causal order: the place of its subscription, from 0 */
  uint64_t receipt;          /* of a queue's or a durable subscription's event, for penstock_ack */
} penstock_delivery;

/* Waits for up to `wait_ms`, or without a limit if that is negative. A signal ends the wait.
 * Fails once the subscription has ended for good, as when its channel is removed. */
penstock_status penstock_poll(penstock_subscriber* subscriber, int64_t wait_ms,
                              const penstock_delivery** delivery);

/* Acknowledges a queue's event, or a durable subscription's with all before it, by the `receipt` of
 * its delivery. Returns once the appliance has stored that. */
penstock_status penstock_ack(penstock_subscriber* subscriber, uint64_t receipt);

/* Readable whenever `penstock_poll` has work to do, which may yield nothing. Only wait on it. */
int penstock_descriptor(const penstock_subscriber* subscriber);

/* An error while the subscription cannot be renewed, as when the appliance is down. */
penstock_status penstock_standing(const penstock_subscriber* subscriber);

/* Takes null too. */
void penstock_subscriber_close(penstock_subscriber* subscriber);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#undef PENSTOCK_ANY_INT

#endif
