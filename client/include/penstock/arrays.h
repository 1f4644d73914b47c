/* Distributed arrays: M producers and N consumers each name only their own part, and the library
 * sends each consumer just that, step by step. C99 or later. The rules of penstock.h hold here.
 *
 * One thread at a time may use a handle. A `wait_ms` that is negative has no limit. A wait that
 * runs out, or that a signal ends, gives PENSTOCK_NOTHING. */
#ifndef PENSTOCK_ARRAYS_H
#define PENSTOCK_ARRAYS_H

#include <penstock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): these are C's. */

/* Of the indices from `start` to before `end`, the first `length` in every `stride`. */
typedef struct penstock_range {
  uint64_t start;
  uint64_t end;
  uint64_t stride;
  uint64_t length;
} penstock_range;

/* A range for each dimension. The elements lie side by side, and the last index changes fastest. */
typedef struct penstock_part {
  const penstock_range* ranges;
  size_t dimensions;
} penstock_part;

/* The share of process `rank` among `count`, which is empty for a rank that they do not have: one
 * block of nearly equal size; blocks of `length` in turn; or one block of `sizes[rank]`. */
penstock_range penstock_block(uint64_t extent, size_t rank, size_t count);
penstock_range penstock_cyclic(uint64_t extent, size_t rank, size_t count, uint64_t length);
penstock_range penstock_sized(const uint64_t* sizes, size_t rank, size_t count);

/* How many indices it has. */
uint64_t penstock_range_size(penstock_range range);

/* The channel has the schema `array`. An element is a number, or a struct with no pointer. To
 * filters and code, a number is the field `value`. */

typedef struct penstock_producer penstock_producer;

penstock_status penstock_producer_open(const penstock_appliance* appliance, const char* channel,
                                       const penstock_type* element, penstock_part part,
                                       uint64_t first_step, penstock_producer** producer);

/* Waits until each of its elements has a consumer. Steps that are put before that reach only those
 * who are there. */
penstock_status penstock_await_consumers(penstock_producer* producer, int64_t wait_ms);

/* Copies the next step, of `size` bytes. It waits only while a consumer holds it back, and has sent
 * nothing if that wait ends first. */
penstock_status penstock_put(penstock_producer* producer, const void* elements, size_t size,
                             int64_t wait_ms);

/* For the next step on. */
penstock_status penstock_producer_set_part(penstock_producer* producer, penstock_part part);

/* Waits until the consumers have all that has been put. Takes null too. */
void penstock_producer_close(penstock_producer* producer);

typedef struct penstock_consumer penstock_consumer;

/* A slow consumer skips steps, rather than hold producers back. */
#define PENSTOCK_SKIP_STEPS 1u

/* Elements arrive as `element`, which may lack fields of a producer's, or have them wider. Up to
 * `ahead` later steps, at most 256, arrive while the program has one. */
penstock_status penstock_consumer_open(const penstock_appliance* appliance, const char* channel,
                                       const penstock_type* element, penstock_part part,
                                       uint32_t ahead, uint64_t flags,
                                       penstock_consumer** consumer);

/* It and all that it points to belong to the consumer, and last until its next `penstock_get`. It
 * may gain members. */
typedef struct penstock_step {
  uint64_t number;
  penstock_part part;
  const void* elements;
  size_t count;
  /* With a filter or code, a byte for each element. One that has 0 was dropped, and is zeros. */
  const uint8_t* present;
} penstock_step;

/* Gives the next step whole. PENSTOCK_UNAVAILABLE names a step and what it lacks, and the next call
 * goes on after that. */
penstock_status penstock_get(penstock_consumer* consumer, int64_t wait_ms,
                             const penstock_step** step);

typedef enum penstock_place { PENSTOCK_AT_PRODUCER = 0, PENSTOCK_AT_CONSUMER = 1 } penstock_place;

/* These two hold after the steps that have been asked for, of which there are at most `ahead` after
 * a `penstock_get` that gave one. The code is a transform from an element to an element, and runs
 * on those that pass the filter. Either may be null. */
penstock_status penstock_consumer_set_part(penstock_consumer* consumer, penstock_part part);
penstock_status penstock_consumer_set_code(penstock_consumer* consumer, const char* filter,
                                           const char* code, penstock_place at);

/* Takes null too. */
void penstock_consumer_close(penstock_consumer* consumer);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
