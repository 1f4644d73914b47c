#include "client/arrays/producer.h"

#include <algorithm>
#include <deque>
#include <tuple>

#include "client/arrays/packer.h"
#include "client/peers/mesh.h"

namespace penstock::client::arrays {
namespace {

/// A consumer that changes its mind at every step has one for each step that it is ahead.
constexpr std::size_t kMaxOrdersOfConsumer = 2 * kMaxAhead;
constexpr Duration kPatienceWithSkipper = std::chrono::milliseconds{50};

}  // namespace

class Producer::State final : PeerHandler {
 public:
  explicit State(Settings settings)
      : element_{std::move(settings.element)},
        part_{std::move(settings.part)},
        next_{settings.first_step} {}

  Outcome<> start(const Appliance& appliance, const std::string& channel) {
    Outcome<std::unique_ptr<Mesh>> mesh = Mesh::open(appliance, channel, true, *this);
    if (!mesh) return setback_of(mesh);
    mesh_ = std::move(*mesh);
    TRY(mesh_->start());
    return {};
  }

  [[nodiscard]] bool is_inherited() const { return mesh_ && mesh_->is_inherited(); }

  Outcome<> set_part(Part part) {
    TRY(check(part));
    TRY_ASSIGN(const Mesh::Lock lock, mesh_->lock());
    part_ = std::move(part);
    for (auto& [id, consumer] : consumers_) {
      if (consumer.latest) consumer.latest->overlap.reset();
      for (const Booking& each : consumer.bookings) each.order->overlap.reset();
      tell_place(id, consumer);
    }
    return {};
  }

  Outcome<bool> await_consumers(Duration wait) {
    TRY_ASSIGN(Mesh::Lock lock, mesh_->lock());
    std::optional<std::uint64_t> counted_at;
    const auto is_all_wanted = [&] {
      if (std::exchange(counted_at, wants_heard_) == wants_heard_) return false;
      std::vector<const Overlap*> overlaps;
      for (const auto& [id, consumer] : consumers_) {
        if (consumer.is_sure_of(next_)) overlaps.push_back(&overlap_for(*consumer.latest));
      }
      return left_out(size_of(part_), overlaps).count == 0;
    };
    bool is_wanted = false;
    const auto is_settled = [&] { return (is_wanted = is_all_wanted()) || !mesh_->can_meet(); };
    if (mesh_->run_until(lock, is_settled, deadline_after(wait)) && !is_wanted)
      TRY(mesh_->can_meet());
    return is_wanted;
  }

  Outcome<bool> put(Bytes elements, Duration wait) {
    TRY_ASSIGN(Mesh::Lock lock, mesh_->lock());
    if (elements.size() != size_of(part_) * element_->root().size) {
      return fail("the part has {} elements of {} bytes, and the step has {} bytes", size_of(part_),
                  element_->root().size, elements.size());
    }
    if (consumers_.empty()) TRY(mesh_->can_meet());
    bool has_begun = false;
    const auto send_step = [&] {
      if (!has_begun && std::ranges::any_of(consumers_, [&](const auto& each) {
            return each.second.holds_back(next_);
          })) {
        return false;
      }
      if (!std::exchange(has_begun, true)) begin_step(elements);
      return send_what_fits();
    };
    if (mesh_->run_until(lock, send_step, deadline_after(wait))) return true;
    // Half a step cannot be taken back, and a consumer that takes nothing is soon given up.
    while (has_begun && !mesh_->run_until(lock, send_step, kNever)) continue;
    return has_begun;
  }

 private:
  struct Booking {
    Ask steps;
    std::shared_ptr<Order> order;
  };

  struct Consumer {
    std::shared_ptr<Order> latest;
    std::deque<Booking> bookings;
    std::uint64_t asked_end = 0;
    std::uint64_t told = 0;  ///< the next step, as far as it knows
    std::optional<Packer> packer;

    [[nodiscard]] bool holds_back(std::uint64_t step) const {
      return latest && latest->holds_back && asked_end <= step;
    }
    [[nodiscard]] bool is_sure_of(std::uint64_t step) const {
      return latest && (latest->holds_back || asked_end > step);
    }
  };

  void meet(const Card& card) override { tell_place(card.id, consumers_[card.id]); }

  void part(PeerId peer, std::string_view /*failure*/) override { consumers_.erase(peer); }

  Result<> receive(PeerId peer, Bytes bytes) override {
    TRY_ASSIGN(Message message, read_message(bytes));
    Consumer& consumer = consumers_.at(peer);
    if (auto* want = std::get_if<Want>(&message)) {
      consumer.latest = std::make_shared<Order>(std::move(*want), *element_);
      ++wants_heard_;
      return {};
    }
    const auto* ask = std::get_if<Ask>(&message);
    if (ask == nullptr || !consumer.latest) return fail("it does not speak as a consumer");
    std::deque<Booking>& bookings = consumer.bookings;
    if (!bookings.empty() && bookings.back().order == consumer.latest &&
        bookings.back().steps.end == ask->first) {
      bookings.back().steps.end = ask->end;
    } else {
      bookings.push_back({*ask, consumer.latest});
    }
    if (bookings.size() > kMaxOrdersOfConsumer) bookings.pop_front();
    consumer.asked_end = ask->end;
    if (!consumer.latest->holds_back) ++wants_heard_;
    if (consumer.told != next_) tell_place(peer, consumer);
    return {};
  }

  void tell_place(PeerId peer, Consumer& consumer) {
    say(peer, Have{consumer.told = next_, part_});
  }

  void say(PeerId peer, Message message) {
    write(std::move(message), scratch_.header);
    mesh_->links().send(peer, std::array{Bytes{scratch_.header}});
  }

  const Overlap& overlap_for(Order& order) const {
    if (!order.overlap) order.overlap.emplace(part_, order.part);
    return *order.overlap;
  }

  void begin_step(Bytes elements) {
    const std::uint64_t step = next_++;
    for (auto& [id, consumer] : consumers_) {
      std::deque<Booking>& bookings = consumer.bookings;
      while (!bookings.empty() && bookings.front().steps.end <= step) bookings.pop_front();
      if (bookings.empty() || bookings.front().steps.first > step) continue;
      consumer.told = next_;
      const std::shared_ptr<Order>& order = bookings.front().order;
      if (overlap_for(*order).size() == 0) {
        say(id, Chunk{step});
      } else {
        consumer.packer.emplace(order, step, Packer::Source{part_, elements});
      }
    }
  }

  /// Returns true once all is on its way.
  bool send_what_fits() {
    bool is_done = true;
    for (auto& [id, consumer] : consumers_) {
      while (consumer.packer && mesh_->links().has_room(id)) {
        mesh_->links().send(id, consumer.packer->next(mesh_->links().best_size(id), scratch_));
        if (consumer.packer->is_done()) consumer.packer.reset();
      }
      if (consumer.packer && !consumer.latest->holds_back &&
          Clock::now() - kPatienceWithSkipper >= mesh_->links().silent_since(id)) {
        consumer.packer.reset();
        tell_place(id, consumer);
      }
      is_done = is_done && !consumer.packer;
    }
    return is_done;
  }

  ndr::FormatPtr element_;
  Part part_;
  std::uint64_t next_;
  std::map<PeerId, Consumer> consumers_;
  std::uint64_t wants_heard_ = 0;
  Packer::Scratch scratch_;
  std::unique_ptr<Mesh> mesh_;
};

Outcome<Producer> Producer::open(const Appliance& appliance, Settings settings) {
  TRY(check(settings.part));
  TRY(check_element(*settings.element));
  if (settings.first_step > kMaxStep) return fail("the first step is at most {}", kMaxStep);
  const std::string channel = settings.channel;
  auto state = std::make_unique<State>(std::move(settings));
  if (const Outcome<> started = state->start(appliance, channel); !started)
    return setback_of(started);
  return Producer{std::move(state)};
}

Producer::Producer(std::unique_ptr<State> state) : state_{std::move(state)} {}
Producer::Producer(Producer&&) noexcept = default;

Producer::~Producer() {
  if (state_ && state_->is_inherited()) std::ignore = state_.release();
}

Outcome<> Producer::set_part(Part part) { return state_->set_part(std::move(part)); }
Outcome<bool> Producer::await_consumers(Duration wait) { return state_->await_consumers(wait); }
Outcome<bool> Producer::put(Bytes elements, Duration wait) { return state_->put(elements, wait); }

}  // namespace penstock::client::arrays
