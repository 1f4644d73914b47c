/* What both rivals do: a square matrix of doubles goes from blocks of rows to blocks of columns. */
#ifndef MATRIX_H
#define MATRIX_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { kProducers = 4, kConsumers = 3, kWarmUpSteps = 4 };

struct block {
  size_t start;
  size_t size;
};

static struct block block_of(size_t side, size_t rank, size_t count) {
  const size_t start = side * rank / count;
  return (struct block){start, side * (rank + 1) / count - start};
}

static double* new_rows(size_t side, struct block rows) {
  double* elements = malloc(rows.size * side * sizeof *elements);
  for (size_t i = 0; i < rows.size * side; ++i) elements[i] = (double)(rows.start * side + i);
  return elements;
}

/* The diagonal has the step, so that no step can pass for another. */
static void mark_rows(double* elements, size_t side, struct block rows, size_t step) {
  for (size_t i = 0; i < rows.size; ++i) elements[i * side + rows.start + i] = -(double)step;
}

static void expect(int is_right, size_t step) {
  if (is_right) return;
  fprintf(stderr, "step %zu is wrong\n", step);
  exit(1);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* After the warm-up all meet, by way of a file, so that no timed step has been sent early. */
static void begin_step(size_t step) {
  if (step != kWarmUpSteps) return;
  const int file = open(getenv("MEETING"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  expect(write(file, "+", 1) == 1, step);
  while (lseek(file, 0, SEEK_END) < kProducers + kConsumers) usleep(100);
  close(file);
  printf("%.9f\n", seconds());
}

/* The last step is checked whole, once its time has been printed. */
static void take_columns(const double* elements, size_t side, struct block columns, size_t step,
                         size_t steps) {
  for (size_t i = 0; i < columns.size; ++i)
    expect(elements[(columns.start + i) * columns.size + i] == -(double)step, step);
  if (step + 1 != steps) return;
  printf("%.9f\n", seconds());
  for (size_t i = 0; i < side * columns.size; ++i) {
    const size_t row = i / columns.size;
    const size_t column = columns.start + i % columns.size;
    expect(row == column || elements[i] == (double)(row * side + column), step);
  }
}

#endif
