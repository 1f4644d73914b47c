// Made-up layouts of one schema, mixed in one burst: the index and the evaluator against an oracle.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <deque>
#include <set>

#include "schemas/ndr/check.h"
#include "tests/matcher/oracle.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/schemas/ndr/inventor.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

using ndr::shapes::Inventor;
using ndr::shapes::Shape;
using schemas::BindingPtr;

/// Makes the first union, if there is one, the schema's `@switch`.
schemas::SchemaPtr schema_of(const ndr::FormatPtr& format) {
  idl::Declaration declaration{.format = format};
  const std::vector<ndr::Member>& members = format->root().members;
  std::set<std::vector<std::int64_t>> branches;
  for (const ndr::Member& member : members) {
    if (!member.branch) continue;
    const std::string& on = members[member.branch->discriminator].name;
    if (declaration.discriminator.empty()) declaration.discriminator = on;
    if (on != declaration.discriminator) continue;
    branches.insert(member.branch->is_default ? std::vector<std::int64_t>{}
                                              : member.branch->labels);
  }
  for (const auto& labels : branches) declaration.message_types.push_back({.labels = labels});
  return must(schemas::make_schema(std::move(declaration)));
}

/// Frees the names that the inventor gives to what it adds, so that it can add more.
Shape renamed(Shape shape) {
  for (ndr::shapes::Part& part : shape.parts) {
    if (part.name == "new" || part.name.starts_with("rare")) part.name += '_';
    part.shape = renamed(part.shape);
  }
  return shape;
}

/// A schema, and senders of ever narrower shapes in every kind of ABI.
struct MixedChannel {
  explicit MixedChannel(Inventor& inventor) {
    std::vector<Shape> shapes{inventor.sender()};
    shapes.push_back(renamed(inventor.receiver(shapes.back())));
    shapes.push_back(inventor.receiver(shapes.back()));
    std::erase_if(shapes, [](const Shape& shape) {
      return shape.parts.empty() || !ndr::Format::make(describe(shape));
    });
    schema = schema_of(format_of(shapes.back(), inventor.abi()));
    senders.push_back(schema->declared);
    for (std::size_t i = 0; i < 2 * shapes.size(); ++i) {
      const ndr::FormatPtr format = format_of(shapes[i / 2], inventor.abi());
      if (const auto binding = schemas::bind(*schema, format, senders)) senders.push_back(*binding);
    }
  }

  schemas::SchemaPtr schema;
  std::vector<BindingPtr> senders;
};

struct Tally {
  std::size_t senders = 0;
  std::size_t bad_events = 0;
  std::size_t deliveries = 0;
};

void expect_agreement(std::uint64_t seed, Tally& tally) {
  constexpr std::size_t kEvents = 60;
  const TargetId targets = seed % 8 == 0 ? 400 : 30;
  Inventor inventor{seed};
  const MixedChannel channel{inventor};
  tally.senders += channel.senders.size();

  Collector collector{*channel.schema, {.targets = targets}, channel.senders};
  std::deque<std::vector<char>> events;  // each ends where its memory does
  std::vector<ndr::Value> values;
  for (std::size_t i = 0; i < kEvents; ++i) {
    const schemas::Binding& sender = *channel.senders[i % channel.senders.size()];
    std::string bytes = inventor.event(*sender.format);
    if (i % 4 == 3 && sender.number != 0) bytes = inventor.damaged(bytes);
    const std::vector<char>& kept = events.emplace_back(bytes.begin(), bytes.end());
    const std::string_view event{kept.data(), kept.size()};
    const bool is_good = ndr::check(*sender.format, bytes_of(event));
    ASSERT_EQ(collector.add(event, sender), is_good) << "event " << i;
    if (is_good) values.emplace_back(*sender.format, bytes_of(event));
    tally.bad_events += is_good ? 0 : 1;
  }

  Oracle oracle{*channel.schema->format, values, seed};
  std::vector<Oracle::Question> questions;
  std::vector<Item> items;
  for (TargetId target = 0; target < targets; ++target) {
    questions.push_back(oracle.question(target % 4));
    items.push_back({questions.back().text, target});
  }
  collector.change(items);
  collector.run();

  for (TargetId target = 0; target < targets; ++target) {
    const Reference reference{*channel.schema, questions[target].text};
    std::vector<std::size_t> wanted;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Truth truth = oracle.answer(questions[target], values[i]);
      ASSERT_EQ(reference.truth(collector.seen, i), truth)
          << questions[target].text << " on event " << i;
      if (truth == Truth::kTrue) wanted.push_back(i);
    }
    ASSERT_EQ(collector.got[target], wanted) << questions[target].text;
    tally.deliveries += wanted.size();
  }
}

TEST(Senders, AreReadInPlaceSideBySideAndBadEventsAreDroppedAlone) {
  constexpr std::uint64_t kSeeds = 500;
  const std::vector<std::int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  Tally tally;
  for (std::uint64_t seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    hwy::SetSupportedTargetsForTest(instruction_sets[seed % instruction_sets.size()]);
    expect_agreement(seed, tally);
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(tally.senders, 4 * kSeeds);
  EXPECT_GT(tally.bad_events, 2 * kSeeds);
  EXPECT_GT(tally.deliveries, 500 * kSeeds);
}

}  // namespace
}  // namespace penstock::matcher
