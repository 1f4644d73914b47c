#include "ctl/daemon/rules/derivations.h"

#include <algorithm>

#include "base/size.h"
#include "ctl/daemon/rules/loops.h"
#include "matcher/language/parser.h"
#include "matcher/language/stateless_filter.h"
#include "matcher/rule.h"
#include "matcher/transform/definition.h"

namespace penstock::ctl {
namespace {

constexpr std::size_t kMaxCodeName = 255;

/// One derived channel being checked.
class DerivationCheck {
 public:
  DerivationCheck(plant::Channel& channel, const Inventory& inventory, const Site& site)
      : channel_{channel}, derivation_{*channel.derived}, inventory_{inventory}, site_{site} {}

  /// `input` is the schema that they must have, or empty for any.
  Result<> check_sources(const std::string& input) {
    const std::vector<std::string>& from = derivation_.from;
    if (from.empty() || from.size() > plant::kMaxSources) {
      return fail("a derived channel has 1 to {} sources, not {}", plant::kMaxSources, from.size());
    }
    for (const std::string& name : from) {
      if (name == channel_.name)
        return fail("channel '{}' cannot derive from itself: that is a cycle", name);
      TRY_ASSIGN(const plant::Channel* source, inventory_.channel(name));
      if (std::ranges::count(from, name) > 1) return fail("--from {} is given twice", name);
      sources_.push_back(source);
      const std::string& wanted = input.empty() ? sources_.front()->schema : input;
      if (source->schema == wanted) continue;
      return fail("channel '{}' takes events of {}, and '{}' has {}", channel_.name, wanted, name,
                  source->schema);
    }
    input_ = inventory_.schemas().at(sources_.front()->schema)->schema;
    return {};
  }

  [[nodiscard]] const std::string& input_name() const { return sources_.front()->schema; }

  /// A feed's events stay a feed's, for handlers that know nothing else.
  [[nodiscard]] plant::Framing usual_framing(const KnownSchema& schema) const {
    const plant::Framing first =
        derivation_.has_output ? schema.framing : sources_.front()->framing;
    return check_framing(first, schema) ? first : plant::Framing::kNative;
  }

  [[nodiscard]] Result<> check_framing(plant::Framing framing, const KnownSchema& schema) const {
    using enum plant::Framing;
    if (framing == kNative) return {};
    if (!schema.format().is_flat()) {
      return fail("a {} channel needs a flat schema, and '{}' has a string or a sequence",
                  to_string(framing), schema.name());
    }
    for (const plant::Channel* source : sources_) {
      if (framing == kIexTp ? source->framing == kIexTp
                            : derivation_.has_output || source->framing != kNative)
        continue;
      return fail(
          "channel '{}' is {}, which cannot carry what it would get from '{}', a {} channel",
          channel_.name, to_string(framing), source->name, to_string(source->framing));
    }
    return {};
  }

  /// `before` is null for a new channel.
  Result<std::vector<std::string>> check_rest(const plant::Derivation* before) {
    TRY(check_settings(before));
    TRY(matcher::compile(*input_, derivation_.filter));
    TRY_ASSIGN(const matcher::Filter filter, matcher::parse(*input_, derivation_.filter));
    if (derivation_.code)
      TRY(check_code(before != nullptr && before->code ? &*before->code : nullptr));
    if (!derivation_.code && derivation_.has_output) {
      return fail("channel '{}' needs code to make its events", channel_.name);
    }
    derivation_.has_state = !filter.recalls.empty() || (program_ && program_->has_state());
    if (const Result<> placed = check_placement(); !placed) {
      return fail("channel '{}' cannot run at the {}: {}", channel_.name, to_string(derivation_.at),
                  placed.error().message);
    }
    if (before != nullptr && before->code) warn_of_lost_state(*before->code);
    return std::move(warnings_);
  }

 private:
  [[nodiscard]] Result<> check_settings(const plant::Derivation* before) const {
    const auto [least, usual, most] = plant::kQueueSizes;
    if (derivation_.max_queue_size < least || derivation_.max_queue_size > most) {
      return fail("--max-queue-size must be from {} to {}, not {}", format_size(least),
                  format_size(most), format_size(derivation_.max_queue_size));
    }
    // It may have been chosen at an appliance that has more.
    if (before != nullptr && before->worker == derivation_.worker) return {};
    if (derivation_.worker.value_or(0) < site_.workers) return {};
    return fail("--worker must be from 0 to {}, as the configuration has {}", site_.workers - 1,
                site_.workers);
  }

  [[nodiscard]] schemas::SchemaPtr output() const {
    return derivation_.has_output ? inventory_.schemas().at(channel_.schema)->schema : nullptr;
  }

  Result<> check_code(const plant::Code* before) {
    plant::Code& code = *derivation_.code;
    TRY(plant::check_budgets(code));
    if (code.name.size() > kMaxCodeName)
      return fail("the code's name has more than {} bytes", kMaxCodeName);
    const transform::Parameters earlier =
        before != nullptr ? before->parameters : transform::Parameters{};
    TRY_ASSIGN(program_, transform::parse(
                             {code.name, code.text, code.parameters, input_, output(), earlier}));
    TRY(transform::compile(code, program_, *input_->declared));
    for (const auto& [name, value] : earlier) {
      if (program_->parameters.contains(name)) code.parameters.emplace(name, value);
    }
    const auto is_output = [](const transform::Node& node) {
      return node.place.root == transform::Place::Root::kOutput;
    };
    if (derivation_.has_output && std::ranges::none_of(program_->nodes, is_output)) {
      warnings_.emplace_back(
          "the code never sets its output, so it publishes zeros; without --schema it would be a "
          "filter");
    }
    return {};
  }

  /// Placement never changes what a channel holds.
  [[nodiscard]] Result<> check_placement() const {
    if (derivation_.at == plant::Placement::kAppliance) return {};
    if (program_ && program_->has_state()) {
      return fail("its code keeps state, which only the appliance has all the events for");
    }
    if (program_ && input_->lookup && program_->reads(input_->lookup->field)) {
      return fail("its code reads '{}', which is looked up in earlier events",
                  input_->fields[input_->lookup->field].name);
    }
    if (derivation_.at == plant::Placement::kConsumer)
      return program_ ? Result<>{} : fail("it has no code");
    for (const plant::Channel* source : sources_) {
      if (!source->takes_publishers())
        return fail("'{}' has no publishers of its own", source->name);
    }
    TRY(matcher::StatelessFilter::make(*input_, derivation_.filter));
    return {};
  }

  void warn_of_lost_state(const plant::Code& before) {
    const Result<transform::ProgramPtr> earlier = transform::parse(before, input_, output());
    if (!earlier || !(*earlier)->has_state()) return;
    if (!program_ || !program_->has_state_like(**earlier)) {
      warnings_.emplace_back(
          "the state has been dropped, as the new code does not declare the same");
    } else if (derivation_.code->max_state != before.max_state) {
      warnings_.emplace_back("the state starts afresh, as its budget has changed");
    }
  }

  plant::Channel& channel_;
  plant::Derivation& derivation_;
  const Inventory& inventory_;
  const Site& site_;
  std::vector<const plant::Channel*> sources_;
  schemas::SchemaPtr input_;
  transform::ProgramPtr program_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result<std::vector<std::string>> settle_new_derivation(plant::Channel& channel,
                                                       std::optional<plant::Framing> framing,
                                                       const Inventory& inventory,
                                                       const Site& site) {
  DerivationCheck check{channel, inventory, site};
  TRY(check.check_sources(""));
  channel.derived->has_output = channel.derived->code && !channel.schema.empty();
  if (channel.schema.empty()) channel.schema = check.input_name();
  TRY_ASSIGN(const KnownSchemaPtr schema, inventory.schema(channel.schema));
  if (!channel.derived->has_output && channel.schema != check.input_name()) {
    return fail("it takes --code to make events of {} from those of {}", channel.schema,
                check.input_name());
  }
  channel.framing = framing.value_or(check.usual_framing(*schema));
  TRY(check.check_framing(channel.framing, *schema));
  return check.check_rest(nullptr);
}

Result<std::vector<std::string>> settle_revision(plant::Channel& channel,
                                                 const Inventory& inventory, const Site& site) {
  const plant::Derivation& before = *inventory.channels().at(channel.name).derived;
  channel.derived->has_output = before.has_output;
  DerivationCheck check{channel, inventory, site};
  TRY_ASSIGN(const plant::Channel* source, inventory.channel(before.from.front()));
  TRY(check.check_sources(source->schema));
  for (const std::string& name : channel.derived->from) {
    TRY(check_no_cycle(channel, inventory.channels().at(name), inventory, site));
  }
  TRY(check.check_framing(channel.framing, *inventory.schemas().at(channel.schema)));
  return check.check_rest(&before);
}

std::vector<std::string> descendants_of(const std::string& channel, const Inventory& inventory) {
  std::vector<std::string> found;
  for (const plant::Channel* each : inventory.sources_first()) {
    const auto is_source = [&](const std::string& name) { return each->derives_from(name); };
    if (is_source(channel) || std::ranges::any_of(found, is_source)) found.push_back(each->name);
  }
  return found;
}

}  // namespace penstock::ctl
