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

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): these are C's. */

/* Errors are negative. */
typedef enum penstock_status {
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

typedef struct penstock_subscription {
  size_t struct_size;
  const char* channel;
  const char* filter; /* default: every event */
  const char* follow; /* a life cycle of the schema, such as "order"; default: none */
  uint64_t flags;
} penstock_subscription;

/* Returns once the subscription is in force. It lasts until it is closed or the process dies.
 * Events arrive as `type`, which may lack fields of the channel's schema, or derive from it. */
penstock_status penstock_subscribe(const penstock_appliance* appliance,
                                   const penstock_subscription* subscription,
                                   const penstock_type* type, penstock_subscriber** subscriber);

/* Receives the native stream that an operator's subscription sends `to` ADDR:PORT, from the first
 * event that it sees. A multicast group is joined at `local_address` (default: 127.0.0.1). For
 * twins that send to two addresses, give both with a comma between them, and likewise two local
 * ones. */
penstock_status penstock_join(const char* to, const char* local_address, const penstock_type* type,
                              penstock_subscriber** subscriber);

/* Pass over a kind that you do not know. */
typedef enum penstock_delivery_kind {
  PENSTOCK_EVENT = 0,
  PENSTOCK_GAP = 1,         /* events are missing for good */
  PENSTOCK_NEW_SESSION = 2, /* numbers start again, and events may have been missed */
  PENSTOCK_END_OF_SESSION = 3,
  PENSTOCK_STALE = 4, /* the feed has stopped, or nothing has come from the appliance for 5 s */
  PENSTOCK_LIVE = 5   /* it is stale no longer */
} penstock_delivery_kind;

/* It and all that it points to belong to the subscriber, and last until its next `penstock_next`.
 * It may gain members. */
typedef struct penstock_delivery {
  penstock_delivery_kind kind;
  uint64_t number;       /* in the session, from 1: the event's, or the first missing one's */
  uint64_t count;        /* of the events in a gap; 0 if it is not known */
  const void* event;     /* a struct of the subscriber's type, or null for any other kind */
  const char* type_name; /* the type that the event was published as */
  const char* notice;    /* what any other kind means, for people */
} penstock_delivery;

/* Waits for up to `wait_ms`, or without a limit if that is negative. A signal ends the wait.
 * Fails once the subscription has ended for good, as when its channel is removed. */
penstock_status penstock_next(penstock_subscriber* subscriber, int64_t wait_ms,
                              const penstock_delivery** delivery);

/* Readable whenever `penstock_next` has work to do, which may yield nothing. Only wait on it. */
int penstock_descriptor(const penstock_subscriber* subscriber);

/* An error while the subscription cannot be renewed, as when the appliance is down. */
penstock_status penstock_standing(const penstock_subscriber* subscriber);

/* Takes null too. */
void penstock_subscriber_close(penstock_subscriber* subscriber);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
