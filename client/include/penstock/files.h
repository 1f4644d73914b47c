/* Files: one sender gives a file to all who subscribe to it, and they share it among themselves.
 * C99 or later. The rules of penstock.h hold here. The channel has the schema `file`.
 *
 * A thread of the library does the work, and one thread at a time may use a handle. A `wait_ms`
 * that is negative has no limit. A wait that runs out, or that a signal ends, gives
 * PENSTOCK_NOTHING. Attributes are one text, such as "desk=fx;kind=close". */
#ifndef PENSTOCK_FILES_H
#define PENSTOCK_FILES_H

#include <penstock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): these are C's. */

typedef struct penstock_sender penstock_sender;

/* It ends as soon as the receivers can finish among themselves. */
#define PENSTOCK_LEAVE_EARLY 1u

/* Members that are 0 have their defaults, and a null pointer to this gives them all. */
typedef struct penstock_send_options {
  size_t struct_size;
  const char* name; /* default: the last part of the path */
  const char* attributes;
  uint64_t receivers;    /* it fails unless so many get the file; default: 1 */
  int64_t wait_ms;       /* how long they have to come, or to come back; default: 10 s */
  uint64_t upload_rate;  /* in bytes a second; default: no limit */
  const char* multicast; /* GROUP:PORT, which is used if most receivers can hear it */
  const char* address;   /* where peers reach this host; default: on the route to the appliance */
  uint64_t flags;
} penstock_send_options;

/* The file must stay as it is until the sender has ended. */
penstock_status penstock_sender_open(const penstock_appliance* appliance, const char* channel,
                                     const char* path, const penstock_send_options* options,
                                     penstock_sender** sender);

/* PENSTOCK_OK once every receiver that came has the file. An error names those that have not. */
penstock_status penstock_sender_wait(penstock_sender* sender, int64_t wait_ms);

/* It lasts until the sender's next call, and may gain members. */
typedef struct penstock_send_progress {
  int is_reading; /* the file is read once, for its digests, before it is offered */
  uint64_t size;
  uint64_t done;     /* bytes that have been read, and then that a receiver has on average */
  uint64_t uploaded; /* bytes */
  uint64_t fetching; /* receivers */
  uint64_t stored;   /* receivers */
} penstock_send_progress;

penstock_status penstock_sender_progress(penstock_sender* sender,
                                         const penstock_send_progress** progress);

/* Breaks off, if it has not ended. Takes null too. */
void penstock_sender_close(penstock_sender* sender);

typedef struct penstock_receiver penstock_receiver;

typedef struct penstock_receive_options {
  size_t struct_size;
  const char* filter;
  const char* attributes; /* that a file must have, too */
  uint64_t limit;         /* how many files it takes; with one, a file it cannot store ends it */
  uint64_t upload_rate;
  const char* address;
} penstock_receive_options;

/* Makes the folder if need be. A file that comes replaces one of its name. */
penstock_status penstock_receiver_open(const penstock_appliance* appliance, const char* channel,
                                       const char* folder, const penstock_receive_options* options,
                                       penstock_receiver** receiver);

/* It is verified, and on the disk. This lasts until the next is taken, and may gain members. */
typedef struct penstock_file {
  const char* name;
  const char* path;
  uint64_t size;
  const char* attributes;
} penstock_file;

/* PENSTOCK_UNAVAILABLE tells of one file that did not come, and the next call goes on. After
 * PENSTOCK_FAILED no more will. */
penstock_status penstock_receive(penstock_receiver* receiver, int64_t wait_ms,
                                 const penstock_file** file);

/* Of the files that are on their way. It lasts until the next is taken, and may gain members. */
typedef struct penstock_receive_progress {
  uint64_t files;
  uint64_t size;
  uint64_t done;
} penstock_receive_progress;

penstock_status penstock_receiver_progress(penstock_receiver* receiver,
                                           const penstock_receive_progress** progress);

/* Takes no more files, and waits until no other receiver needs those that it has. */
penstock_status penstock_receiver_linger(penstock_receiver* receiver, int64_t wait_ms);

/* Unfinished files stay hidden in the folder, for the next receiver there. Takes null too. */
void penstock_receiver_close(penstock_receiver* receiver);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
