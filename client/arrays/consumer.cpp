#include "client/arrays/consumer.h"

#include <algorithm>
#include <deque>
#include <list>
#include <tuple>

#include "base/size.h"
#include "client/arrays/assembly.h"
#include "client/arrays/restart_watch.h"
#include "client/peers/mesh.h"

namespace penstock::client::arrays {
namespace {

constexpr std::size_t kMaxRoom = std::size_t{256} << 30;

Result<std::shared_ptr<const Wish>> wish_of(const Consumer::Settings& settings) {
  const ndr::Format& element = *settings.element;
  TRY(check(settings.part));
  TRY_ASSIGN(auto pipeline, Pipeline::make(element, settings.element, settings.recipe));
  if (settings.ahead > kMaxAhead) return fail("a consumer is at most {} steps ahead", kMaxAhead);
  if (size_of(settings.part) * element.root().size > kMaxRoom / (settings.ahead + 1))
    return fail("a consumer's steps may take {} together", format_size(kMaxRoom));
  const bool runs_here = settings.at == Consumer::Place::kConsumer && pipeline->may_drop();
  Want want{!settings.skips, settings.part, std::string{text_of(element.bytes())},
            runs_here ? Recipe{} : settings.recipe};
  return std::make_shared<const Wish>(
      Wish{std::move(want), element.root().size, runs_here ? std::move(pipeline) : nullptr});
}

}  // namespace

class Consumer::State final : PeerHandler {
 public:
  State(Settings settings, std::shared_ptr<const Wish> wish)
      : settings_{std::move(settings)}, wish_{std::move(wish)} {}

  Outcome<> start(const Appliance& appliance) {
    Outcome<std::unique_ptr<Mesh>> mesh = Mesh::open(appliance, settings_.channel, false, *this);
    if (!mesh) return setback_of(mesh);
    mesh_ = std::move(*mesh);
    TRY(mesh_->start());
    return {};
  }

  [[nodiscard]] bool is_inherited() const { return mesh_ && mesh_->is_inherited(); }

  Outcome<> change(const std::function<void(Settings&)>& edit) {
    Settings settings = settings_;
    edit(settings);
    TRY_ASSIGN(std::shared_ptr<const Wish> wish, wish_of(settings));
    TRY_ASSIGN(const Mesh::Lock lock, mesh_->lock());
    settings_ = std::move(settings);
    wish_ = std::move(wish);
    return {};
  }

  Outcome<std::optional<Step>> get(Duration wait) {
    TRY_ASSIGN(Mesh::Lock lock, mesh_->lock());
    if (given_) spare_.push_back(std::move(given_));
    std::optional<Result<>> verdict;
    std::optional<std::string> warning;
    const auto is_settled = [&] {
      return (warning = restarts_.take_warning(next_)) || (verdict = judge()) ||
             (producers_.empty() && !mesh_->can_meet());
    };
    if (!mesh_->run_until(lock, is_settled, deadline_after(wait))) return std::nullopt;
    if (!verdict) return fail("{}", warning ? *warning : mesh_->can_meet().error().message);
    if (!*verdict) return unavailable("{}", verdict->error().message);
    lock.unlock();
    if (const Result<> finished = given_->finish(); !finished)
      return unavailable("step {}: {}", given_->step(), finished.error().message);
    return Step{given_->step(), given_->wish()->want.part, given_->elements(), given_->presence()};
  }

 private:
  struct Producer {
    std::string label;
    std::optional<Have> has;  ///< with the next step that it may send
    std::shared_ptr<const Wish> told;
    std::uint64_t first_asked = 0;       ///< the steps before it were whole when the two met
    std::shared_ptr<const Wish> shared;  ///< what `share` is of
    std::shared_ptr<const Share> share;
    // Of the step that is on its way.
    std::shared_ptr<const Share> arriving;
    std::optional<Overlap::Cursor> cursor;

    /// Even with nothing for this consumer, since its part may have changed by then.
    [[nodiscard]] bool owes(std::uint64_t step) const {
      return !has || std::max(has->next, first_asked) <= step;
    }

    const std::shared_ptr<const Share>& share_of(const std::shared_ptr<const Wish>& wish) {
      if (shared == wish) return share;
      shared = wish;
      return share = std::make_shared<const Share>(Share{label, {wish->want.part, has->part}});
    }
  };

  struct Casualty {
    Producer producer;
    std::string cause;

    /// False if the step is none of its business.
    bool answer_for(Assembly& step) {
      if (!producer.owes(step.step())) return false;
      if (producer.share_of(step.wish())->overlap.size() != 0)
        step.blame(fmt::format("the producer {} has failed: {}", producer.label, cause));
      return true;
    }
  };

  void meet(const Card& card) override {
    const PeerId peer = card.id;
    const auto open = std::ranges::find_if_not(steps_, &Assembly::is_covered);
    const std::uint64_t first = next_ + (open - steps_.begin());
    Producer& producer = producers_[peer] = {.label = card.label(), .first_asked = first};
    if (open == steps_.end()) ask(peer, producer, wish_, {first, first});
    for (auto each = open; each != steps_.end(); ++each)
      ask(peer, producer, (*each)->wish(), {(*each)->step(), (*each)->step() + 1});
  }

  void part(PeerId peer, std::string_view failure) override {
    Casualty gone{std::move(producers_.extract(peer).mapped()), std::string{failure}};
    restarts_.part(peer, failure.empty() && gone.producer.has ? gone.producer.has->next : 0);
    if (failure.empty() || !gone.producer.has) return;
    bool has_answered = false;
    for (const auto& each : steps_) has_answered |= gone.answer_for(*each);
    if (!has_answered && has_begun_) casualties_.push_back(std::move(gone));
  }

  void hear_ping(PeerId peer) override { restarts_.hear_ping(peer); }

  Result<> receive(PeerId peer, Bytes bytes) override {
    TRY_ASSIGN(Message message, read_message(bytes));
    auto* have = std::get_if<Have>(&message);
    TRY(have != nullptr ? take_place(peer, std::move(*have)) : take_piece(peer, message));
    // Even between calls, since this thread may be the one that it would hold back.
    while (!has_begun_ && !steps_.empty() && jump()) continue;
    return {};
  }

  Result<> take_place(PeerId peer, Have have) {
    if (have.next > 2 * kMaxStep) return fail("its step {} is past the limit", have.next);
    Producer& producer = producers_.at(peer);
    const std::uint64_t first = std::max(next_, producer.first_asked);
    if (!producer.has) {
      hole_since_ = kNever;
      restarts_.begin(peer, (has_begun_ || first != next_) && have.next < first);
    }
    producer = {std::move(producer.label), std::move(have), producer.told, producer.first_asked};
    if (restarts_.is_behind(peer) && producer.share_of(wish_)->overlap.size() != 0) {
      restarts_.suspect(
          {fmt::format("the producer {} has begun at step {}, and this consumer takes "
                       "none before {}; open it again",
                       producer.label, producer.has.value().next, first),
           first});
    }
    return {};
  }

  Result<> take_piece(PeerId peer, const Message& message) {
    Producer& producer = producers_.at(peer);
    const auto* chunk = std::get_if<Chunk>(&message);
    const auto* fault = std::get_if<Fault>(&message);
    if ((chunk == nullptr && fault == nullptr) || !producer.has)
      return fail("it does not speak as a producer");
    const std::uint64_t step = chunk != nullptr ? chunk->step : fault->step;
    if (step < next_ || step - next_ >= steps_.size()) return {};
    Assembly& assembly = *steps_[step - next_];
    if (std::exchange(producer.has->next, step) != step || !producer.cursor) {
      producer.arriving = producer.share_of(assembly.wish());
      producer.cursor.emplace(producer.arriving->overlap);
    }
    if (fault != nullptr) {
      assembly.add_fault(fmt::format("at the producer {}: {}", producer.label, fault->text));
    } else {
      if (chunk->count != 0) TRY(assembly.take(*chunk, *producer.cursor));
      if (producer.cursor->left() != 0) return {};
    }
    assembly.add(producer.arriving);
    restarts_.hear_share(peer);
    producer.cursor.reset();
    producer.has->next = step + 1;
    return {};
  }

  void ask(PeerId peer, Producer& producer, const std::shared_ptr<const Wish>& wish, Ask steps) {
    const auto say = [&](Message message) {
      write(std::move(message), message_);
      mesh_->links().send(peer, std::array{Bytes{message_}});
    };
    if (std::exchange(producer.told, wish) != wish) say(wish->want);
    say(steps);
  }

  /// Many go in batches, so that small steps need not cost a packet each.
  void ask_ahead() {
    constexpr std::uint64_t kFew = 8;
    if (steps_.size() > std::max(std::min(settings_.ahead, kFew), settings_.ahead / 2)) return;
    const Ask steps{next_ + steps_.size(), next_ + settings_.ahead + 1};
    for (std::uint64_t step = steps.first; step != steps.end; ++step) {
      if (spare_.empty()) spare_.push_back(std::make_unique<Assembly>());
      spare_.back()->begin(step, wish_);
      steps_.push_back(std::move(spare_.back()));
      spare_.pop_back();
      casualties_.remove_if([&](Casualty& each) { return each.answer_for(*steps_.back()); });
    }
    for (auto& [id, producer] : producers_) ask(id, producer, wish_, steps);
  }

  /// Nothing while the next step is in the balance. Otherwise it has gone on, and after a success
  /// that step is `given_`.
  std::optional<Result<>> judge() {
    for (ask_ahead(); !is_owed() || !steps_.front()->fault().empty();) {
      const Assembly& assembly = *steps_.front();
      if (!assembly.fault().empty()) return report(assembly.fault());
      if (const Result<> apart = check_apart(assembly); !apart)
        return report(apart.error().message);
      if (assembly.is_covered())
        return restarts_.may_give(next_) ? std::optional{give()} : std::nullopt;
      if (!assembly.blamed().empty()) return report(assembly.blamed());
      if (!jump()) return await_newcomer(assembly, first_feasible_step(assembly));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_owed() const {
    return std::ranges::any_of(producers_,
                               [&](const auto& each) { return each.second.owes(next_); });
  }

  /// Passes over the steps that can no longer be whole, if there are any and it may.
  bool jump() {
    const Assembly& assembly = *steps_.front();
    const bool has_verdict =
        assembly.is_covered() || !assembly.fault().empty() || !assembly.blamed().empty();
    if ((has_begun_ && !settings_.skips) || is_owed() || has_verdict) return false;
    const std::uint64_t feasible = first_feasible_step(assembly);
    if (feasible == next_) return false;
    // Producers that nobody holds back are further on by the time that they are asked.
    if (std::exchange(has_jumped_, true) && settings_.skips) lead_ = 2 * lead_ + 1;
    go_to(feasible + lead_);
    ask_ahead();
    return true;
  }

  Result<> check_apart(const Assembly& assembly) {
    if (std::ranges::is_permutation(assembly.shares(), known_apart_)) return {};
    TRY(assembly.check_apart());
    known_apart_ = assembly.shares();
    return {};
  }

  /// Later than this step if any that has some of it went past without sending it.
  std::uint64_t first_feasible_step(const Assembly& assembly) {
    // Those with nothing for it set the pace only once its own producers have had time to come.
    const bool heeds_all =
        assembly.shares().empty() && (has_begun_ || size_of(assembly.wish()->want.part) == 0 ||
                                      Clock::now() - Links::kPatience >= hole_since_);
    std::uint64_t first = next_;
    for (auto& [id, producer] : producers_) {
      const Share& share = *producer.share_of(assembly.wish());
      const bool has_sent = std::ranges::any_of(
          assembly.shares(), [&](const auto& each) { return each->producer == share.producer; });
      const bool is_needed = share.overlap.size() != 0 || heeds_all;
      if (is_needed && !has_sent) first = std::max(first, producer.has->next);
    }
    return first;
  }

  /// Nobody knows how many producers there should be, so a hole is one only after a while.
  std::optional<Result<>> await_newcomer(const Assembly& assembly, std::uint64_t feasible) {
    if (producers_.empty() && assembly.shares().empty()) return std::nullopt;
    const Instant now = Clock::now();
    hole_since_ = std::min(hole_since_, now);
    if (now < hole_since_ + Links::kPatience) return std::nullopt;
    if (feasible != next_) return report_missed(assembly, feasible);
    std::string hole = assembly.describe_hole() + ": no producer has them";
    for (const auto& [id, producer] : producers_) {
      const std::size_t dimensions = producer.has->part.size();
      if (dimensions == assembly.wish()->want.part.size()) continue;
      hole += fmt::format(", and the part of {} has {} dimensions", producer.label, dimensions);
      break;
    }
    return report(hole);
  }

  Result<> report_missed(const Assembly& assembly, std::uint64_t feasible) {
    if (!assembly.shares().empty())
      return report(assembly.describe_hole() + ": their producer began at a later step");
    const std::uint64_t first = next_;
    go_to(feasible);
    return fail("steps {} to {}: no producer has sent them", first, feasible - 1);
  }

  Result<> report(const std::string& why) {
    Result<> error = fail("step {}: {}", next_, why);
    has_begun_ = true;
    go_to(next_ + 1);
    return error;
  }

  Result<> give() {
    given_ = std::move(steps_.front());
    steps_.pop_front();
    ++next_;
    has_begun_ = true;
    has_jumped_ = false;
    lead_ /= 2;
    hole_since_ = kNever;
    return {};
  }

  void go_to(std::uint64_t step) {
    for (next_ = step; !steps_.empty() && steps_.front()->step() < step; steps_.pop_front())
      spare_.push_back(std::move(steps_.front()));
  }

  Settings settings_;
  std::shared_ptr<const Wish> wish_;
  std::map<PeerId, Producer> producers_;
  std::list<Casualty> casualties_;  ///< that owed none of the steps that had been asked for

  std::uint64_t next_ = 0;
  std::deque<std::unique_ptr<Assembly>> steps_;  ///< those asked for, from the next on
  std::unique_ptr<Assembly> given_;
  std::vector<std::unique_ptr<Assembly>> spare_;
  std::vector<std::shared_ptr<const Share>> known_apart_;
  bool has_begun_ = false;
  bool has_jumped_ = false;  ///< since the latest step that it gave
  std::uint64_t lead_ = 0;
  RestartWatch restarts_;
  Instant hole_since_ = kNever;

  std::vector<std::byte> message_;
  std::unique_ptr<Mesh> mesh_;
};

Outcome<Consumer> Consumer::open(const Appliance& appliance, Settings settings) {
  TRY_ASSIGN(std::shared_ptr<const Wish> wish, wish_of(settings));
  auto state = std::make_unique<State>(std::move(settings), std::move(wish));
  if (const Outcome<> started = state->start(appliance); !started) return setback_of(started);
  return Consumer{std::move(state)};
}

Consumer::Consumer(std::unique_ptr<State> state) : state_{std::move(state)} {}
Consumer::Consumer(Consumer&&) noexcept = default;

Consumer::~Consumer() {
  if (state_ && state_->is_inherited()) std::ignore = state_.release();
}

Outcome<> Consumer::set_part(Part part) {
  return state_->change([&](Settings& settings) { settings.part = std::move(part); });
}

Outcome<> Consumer::set_recipe(Recipe recipe, Place at) {
  return state_->change([&](Settings& settings) {
    settings.recipe = std::move(recipe);
    settings.at = at;
  });
}

Outcome<std::optional<Step>> Consumer::get(Duration wait) { return state_->get(wait); }

}  // namespace penstock::client::arrays
