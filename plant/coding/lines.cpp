#include "plant/coding/lines.h"

#include <algorithm>

#include "plant/coding/codec.h"

namespace penstock::plant {
namespace {

std::string with_lines(std::string text, const std::vector<Subscription>& subscriptions) {
  for (const Subscription& each : subscriptions) text.append("\n").append(serialize(each));
  return text;
}

template <typename Record>
Result<Record> from_lines(std::string_view text, std::vector<Subscription> Record::*list) {
  TRY_ASSIGN(Record record, deserialize<Record>(take_line(text)));
  (record.*list).reserve(std::ranges::count(text, '\n') + 1);
  while (!text.empty()) {
    TRY_ASSIGN((record.*list).emplace_back(), deserialize<Subscription>(take_line(text)));
  }
  return record;
}

}  // namespace

std::string to_lines(const Change& change) {
  return with_lines(serialize(Change{change.remove_subscriptions,
                                     change.remove_channels,
                                     change.add_channels,
                                     {},
                                     change.at,
                                     change.only_cancels_from,
                                     change.booked,
                                     change.revise_channels,
                                     change.rewinds,
                                     change.are_lapsed,
                                     change.interests}),
                    change.put_subscriptions);
}

std::string to_lines(const Plant& plant) {
  return with_lines(serialize(Plant{plant.channels, {}, plant.booked}), plant.subscriptions);
}

Result<Change> change_from_lines(std::string_view text) {
  return from_lines(text, &Change::put_subscriptions);
}

Result<Plant> plant_from_lines(std::string_view text) {
  return from_lines(text, &Plant::subscriptions);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace penstock::plant
