/* Usage: mpirun -np 7 by_mpi SIDE STEPS. A vector type picks each consumer's columns, and its rows
 * arrive in place. */
#include <mpi.h>

#include "matrix.h"

static void produce(size_t rank, size_t side, size_t steps) {
  const struct block rows = block_of(side, rank, kProducers);
  double* elements = new_rows(side, rows);
  MPI_Request sends[kConsumers];
  for (int i = 0; i < kConsumers; ++i) {
    const struct block columns = block_of(side, (size_t)i, kConsumers);
    MPI_Datatype share;
    MPI_Type_vector((int)rows.size, (int)columns.size, (int)side, MPI_DOUBLE, &share);
    MPI_Type_commit(&share);
    MPI_Send_init(elements + columns.start, 1, share, kProducers + i, 0, MPI_COMM_WORLD, &sends[i]);
  }
  for (size_t step = 0; step < steps; ++step) {
    begin_step(step);
    mark_rows(elements, side, rows, step);
    MPI_Startall(kConsumers, sends);
    MPI_Waitall(kConsumers, sends, MPI_STATUSES_IGNORE);
  }
}

static void consume(size_t rank, size_t side, size_t steps) {
  const struct block columns = block_of(side, rank, kConsumers);
  double* elements = malloc(side * columns.size * sizeof *elements);
  MPI_Request receives[kProducers];
  for (int i = 0; i < kProducers; ++i) {
    const struct block rows = block_of(side, (size_t)i, kProducers);
    MPI_Recv_init(elements + rows.start * columns.size, (int)(rows.size * columns.size), MPI_DOUBLE,
                  i, 0, MPI_COMM_WORLD, &receives[i]);
  }
  for (size_t step = 0; step < steps; ++step) {
    begin_step(step);
    MPI_Startall(kProducers, receives);
    MPI_Waitall(kProducers, receives, MPI_STATUSES_IGNORE);
    take_columns(elements, side, columns, step, steps);
  }
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const size_t side = strtoul(words[1], NULL, 10);
  const size_t steps = strtoul(words[2], NULL, 10);
  if (rank < kProducers) produce((size_t)rank, side, steps);
  if (rank >= kProducers) consume((size_t)(rank - kProducers), side, steps);
  return MPI_Finalize();
}
