// Four processes each have some rows of a matrix, and three others each get some columns.
// First: penctl channel add matrix --schema array
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <penstock/arrays.hpp>

namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSide = 600;
constexpr std::size_t kSteps = 10;
constexpr std::size_t kProducers = 4;
constexpr std::size_t kConsumers = 3;

double element(std::size_t step, std::size_t row, std::size_t column) {
  return static_cast<double>((step * kSide + row) * kSide + column);
}

void give_rows(std::size_t rank) {
  const penstock::Range rows = penstock::block(kSide, rank, kProducers);
  const penstock::Part part{rows, penstock::range(0, kSide)};
  penstock::Producer<double> producer{"matrix", part};
  if (!producer.await_consumers(1min)) throw std::runtime_error{"some columns have no consumer"};
  std::vector<double> own(penstock::size_of(part));
  for (std::size_t step = 0; step < kSteps; ++step) {
    for (std::size_t i = 0; i < own.size(); ++i)
      own[i] = element(step, rows.start + i / kSide, i % kSide);
    producer.put(own);
  }
}

void take_columns(std::size_t rank) {
  const penstock::Range columns = penstock::block(kSide, rank, kConsumers);
  const std::size_t width = columns.end - columns.start;
  penstock::Consumer<double> consumer{"matrix", {penstock::range(0, kSide), columns}};
  for (std::size_t taken = 0; taken < kSteps; ++taken) {
    const auto step = consumer.get(1min);
    if (!step) throw std::runtime_error{"no step has come"};
    for (std::size_t i = 0; i < step->count; ++i) {
      if (step->elements[i] != element(taken, i / width, columns.start + i % width))
        throw std::runtime_error{"an element is wrong"};
    }
  }
  std::printf("consumer %zu has columns %zu to %zu of %zu steps\n", rank, columns.start,
              columns.end - 1, kSteps);
}

}  // namespace

int main() try {
  for (std::size_t rank = 0; rank < kProducers + kConsumers; ++rank) {
    if (fork() != 0) continue;
    rank < kProducers ? give_rows(rank) : take_columns(rank - kProducers);
    return 0;
  }
  int failures = 0;
  for (int status = 0; wait(&status) > 0;) failures += status != 0 ? 1 : 0;
  return failures;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
