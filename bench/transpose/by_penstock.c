/* Usage: by_penstock SIDE STEPS AHEAD RANK, for each rank from 0 to 6. */
#include <penstock/arrays.h>

#include "matrix.h"

static const penstock_type* const number = PENSTOCK_FLOAT(64);

static void must(penstock_status status) {
  if (status == PENSTOCK_OK) return;
  fprintf(stderr, "%s\n", status == PENSTOCK_NOTHING ? "timed out" : penstock_error());
  exit(1);
}

static void produce(size_t rank, size_t side, size_t steps) {
  const struct block rows = block_of(side, rank, kProducers);
  double* elements = new_rows(side, rows);
  const penstock_range ranges[] = {{rows.start, rows.start + rows.size, 1, 1}, {0, side, 1, 1}};
  penstock_producer* producer = NULL;
  must(penstock_producer_open(NULL, "matrix", number, (penstock_part){ranges, 2}, 0, &producer));
  must(penstock_await_consumers(producer, 60000));
  for (size_t step = 0; step < steps; ++step) {
    begin_step(step);
    mark_rows(elements, side, rows, step);
    must(penstock_put(producer, elements, rows.size * side * sizeof *elements, 60000));
  }
  penstock_producer_close(producer);
  free(elements);
}

static void consume(size_t rank, size_t side, size_t steps, uint32_t ahead) {
  const struct block columns = block_of(side, rank, kConsumers);
  const penstock_range ranges[] = {{0, side, 1, 1},
                                   {columns.start, columns.start + columns.size, 1, 1}};
  penstock_consumer* consumer = NULL;
  must(penstock_consumer_open(NULL, "matrix", number, (penstock_part){ranges, 2}, ahead, 0,
                              &consumer));
  for (size_t step = 0; step < steps; ++step) {
    begin_step(step);
    const penstock_step* taken = NULL;
    must(penstock_get(consumer, 60000, &taken));
    take_columns(taken->elements, side, columns, step, steps);
  }
  penstock_consumer_close(consumer);
}

int main(int count, char** words) {
  if (count != 5) return 2;
  const size_t side = strtoul(words[1], NULL, 10);
  const size_t steps = strtoul(words[2], NULL, 10);
  const uint32_t ahead = (uint32_t)strtoul(words[3], NULL, 10);
  const size_t rank = strtoul(words[4], NULL, 10);
  rank < kProducers ? produce(rank, side, steps) : consume(rank - kProducers, side, steps, ahead);
  return 0;
}
