#include <penstock/arrays.h>

#include <algorithm>

#include "client/arrays/consumer.h"
#include "client/arrays/producer.h"
#include "client/c/calls.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct penstock_producer {
  penstock::client::arrays::Producer core;
};

struct penstock_consumer {
  penstock::client::arrays::Consumer core;
  penstock_step step{};
  std::vector<penstock_range> ranges;
};
// NOLINTEND(readability-identifier-naming)

namespace penstock::client::arrays {
namespace {

penstock_range to_c(const Range& range) {
  return {range.start, range.end, range.stride, range.length};
}

Range from_c(const penstock_range& range) {
  return {range.start, range.end, range.stride, range.length};
}

Result<Part> part_of(penstock_part given) {
  TRY(check_dimensions(given.dimensions));
  TRY(require(given.ranges, "list of ranges"));
  Part part(given.dimensions);
  std::transform(given.ranges, given.ranges + given.dimensions, part.begin(), from_c);
  return part;
}

Result<ndr::FormatPtr> element_at(const penstock_type* type) {
  if (type == nullptr || type->kind == PENSTOCK_KIND_STRUCT) return format_at(type);
  const penstock_field value{.name = "value", .type = type};
  return format_of({.version = PENSTOCK_TABLES_VERSION,
                    .kind = PENSTOCK_KIND_STRUCT,
                    .size = type->size,
                    .fields = &value,
                    .field_count = 1});
}

const penstock_step& keep(penstock_consumer& consumer, const Step& step) {
  consumer.ranges.resize(step.part.size());
  std::ranges::transform(step.part, consumer.ranges.begin(), to_c);
  const auto* present =
      reinterpret_cast<const std::uint8_t*>(step.presence.value_or(Bytes{}).data());
  return consumer.step = {step.number,
                          {consumer.ranges.data(), consumer.ranges.size()},
                          step.elements.data(),
                          size_of(step.part),
                          present};
}

}  // namespace

extern "C" {

penstock_range penstock_block(std::uint64_t extent, std::size_t rank, std::size_t count) {
  return to_c(block(extent, rank, count));
}

penstock_range penstock_cyclic(std::uint64_t extent, std::size_t rank, std::size_t count,
                               std::uint64_t length) {
  return to_c(cyclic(extent, rank, count, length));
}

penstock_range penstock_sized(const std::uint64_t* sizes, std::size_t rank, std::size_t count) {
  return to_c(sized({sizes, sizes != nullptr ? count : 0}, rank));
}

std::uint64_t penstock_range_size(penstock_range range) {
  return check({from_c(range)}) ? from_c(range).size() : 0;
}

penstock_status penstock_producer_open(const penstock_appliance* appliance, const char* channel,
                                       const penstock_type* element, penstock_part part,
                                       std::uint64_t first_step, penstock_producer** producer) {
  return open_into(producer, [&]() -> Outcome<Producer> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    Producer::Settings settings{.channel = text_or_none(channel), .first_step = first_step};
    TRY_ASSIGN(settings.element, element_at(element));
    TRY_ASSIGN(settings.part, part_of(part));
    return Producer::open(where, std::move(settings));
  });
}

penstock_status penstock_await_consumers(penstock_producer* producer, std::int64_t wait_ms) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(producer, "producer"));
    return producer->core.await_consumers(to_wait(wait_ms));
  });
}

penstock_status penstock_put(penstock_producer* producer, const void* elements, std::size_t size,
                             std::int64_t wait_ms) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(producer, "producer"));
    if (size != 0) TRY(require(elements, "list of elements"));
    return producer->core.put({static_cast<const std::byte*>(elements), size}, to_wait(wait_ms));
  });
}

penstock_status penstock_producer_set_part(penstock_producer* producer, penstock_part part) {
  return guarded([&]() -> Outcome<> {
    TRY(require(producer, "producer"));
    TRY_ASSIGN(Part own, part_of(part));
    return producer->core.set_part(std::move(own));
  });
}

void penstock_producer_close(penstock_producer* producer) { delete producer; }

penstock_status penstock_consumer_open(const penstock_appliance* appliance, const char* channel,
                                       const penstock_type* element, penstock_part part,
                                       std::uint32_t ahead, std::uint64_t flags,
                                       penstock_consumer** consumer) {
  return open_into(consumer, [&]() -> Outcome<Consumer> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY(check_flags(flags, PENSTOCK_SKIP_STEPS));
    Consumer::Settings settings{.channel = text_or_none(channel),
                                .ahead = ahead,
                                .skips = (flags & PENSTOCK_SKIP_STEPS) != 0};
    TRY_ASSIGN(settings.element, element_at(element));
    TRY_ASSIGN(settings.part, part_of(part));
    return Consumer::open(where, std::move(settings));
  });
}

penstock_status penstock_get(penstock_consumer* consumer, std::int64_t wait_ms,
                             const penstock_step** step) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(step, "place for the step"));
    *step = nullptr;
    TRY(require(consumer, "consumer"));
    TRY_ASSIGN(const std::optional<Step> next, consumer->core.get(to_wait(wait_ms)));
    if (next) *step = &keep(*consumer, *next);
    return next.has_value();
  });
}

penstock_status penstock_consumer_set_part(penstock_consumer* consumer, penstock_part part) {
  return guarded([&]() -> Outcome<> {
    TRY(require(consumer, "consumer"));
    TRY_ASSIGN(Part own, part_of(part));
    return consumer->core.set_part(std::move(own));
  });
}

penstock_status penstock_consumer_set_code(penstock_consumer* consumer, const char* filter,
                                           const char* code, penstock_place at) {
  return guarded([&]() -> Outcome<> {
    TRY(require(consumer, "consumer"));
    return consumer->core.set_recipe(
        {text_or_none(filter), text_or_none(code)},
        at == PENSTOCK_AT_CONSUMER ? Consumer::Place::kConsumer : Consumer::Place::kProducer);
  });
}

void penstock_consumer_close(penstock_consumer* consumer) { delete consumer; }

}  // extern "C"
}  // namespace penstock::client::arrays
