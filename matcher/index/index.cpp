#include "matcher/index/index.h"

#include "matcher/trie/strategy.h"

namespace penstock::matcher {
namespace {

std::size_t audience_of(const Entry& entry) {
  return static_cast<std::size_t>(entry.term.head().audience);
}

}  // namespace

Index::Index(const schemas::Schema& schema, Memory& memory, std::size_t capacity,
             jit::Engine engine)
    : commons_{schema, memory, CodeCache{engine}},
      rules_{commons_, capacity},
      recipients_{capacity},
      reader_{std::make_unique<KeyReader>(schema, senders_, commons_.lexicon, Columns{})} {}

Result<RuleId> Index::add(Rule rule, TargetId target, std::size_t position) {
  TRY_ASSIGN(const RuleId id, rules_.add(std::move(rule), position));
  recipients_.stage(id, target, 1);
  return id;
}

void Index::admit(schemas::BindingPtr sender) {
  senders_.push_back(std::move(sender));
  has_new_sender_ = true;
}

void Index::commit(Patch& patch) {
  Deltas deltas = take_turnover(patch);
  bool needs_reader = commons_.columns.settle();
  needs_reader |= std::exchange(has_new_sender_, false);
  if (has_outgrown(entries_when_built_, entries_)) {
    deltas = {};
    rebuild(patch);
    needs_reader = true;
  }
  const Columns& columns = commons_.columns.columns();
  for (std::size_t i = 0; i < kAudiences; ++i) tries_.at(i).revise(deltas.at(i), columns, patch);
  if (needs_reader) {
    reader_.replace(
        std::make_unique<KeyReader>(commons_.schema, senders_, commons_.lexicon, columns), patch);
  }
  commons_.lexicon.commit(patch);
  commons_.regexes.commit(patch);
  commons_.code.sweep();
}

/// Lets go of the rules that nobody wants, and lists the entries that come and go.
Index::Deltas Index::take_turnover(Patch& patch) {
  const auto [wanted, unwanted, never_wanted] = recipients_.commit(patch);
  Delta all;
  for (const RuleId rule : wanted) rules_.list_entries(rule, all.added);
  for (const RuleId rule : unwanted) rules_.list_entries(rule, all.removed);
  for (const RuleId rule : unwanted) rules_.remove(rule, patch);
  for (const RuleId rule : never_wanted) rules_.remove(rule, patch);
  entries_ += all.added.size() - all.removed.size();

  Deltas deltas;
  for (const Entry& entry : all.added) deltas.at(audience_of(entry)).added.push_back(entry);
  for (const Entry& entry : all.removed) deltas.at(audience_of(entry)).removed.push_back(entry);
  return deltas;
}

/// Only now can columns change lanes, since every row names them.
void Index::rebuild(Patch& patch) {
  std::array<std::vector<Entry>, kAudiences> entries;
  for (const Entry& entry : rules_.all_entries()) entries.at(audience_of(entry)).push_back(entry);
  ColumnTable& table = commons_.columns;
  table.deal();
  const std::optional<Branch::Test> top = choose_test(entries.front(), table.columns(), {});
  if (top && top->method == Branch::Method::kHash) table.put_last(top->column);
  for (std::size_t i = 0; i < kAudiences; ++i)
    tries_.at(i).rebuild(entries.at(i), table.columns(), patch);
  entries_when_built_ = entries_;
}

}  // namespace penstock::matcher
