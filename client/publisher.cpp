#include "client/publisher.h"

#include <array>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <tuple>

#include "base/random.h"
#include "client/os/datagram_socket.h"
#include "client/os/doorbell.h"
#include "client/os/process.h"
#include "client/publishing/demand_watch.h"
#include "client/publishing/outlets.h"
#include "schemas/ndr/check.h"
#include "schemas/ndr/encoder.h"
#include "schemas/ndr/fit.h"

namespace penstock::client {
namespace {

using wire::native::Sender;

/// After this much silence, and as often again, penstockd is asked whether the channel has moved.
constexpr Duration kLookUpAfter = std::chrono::milliseconds{250};
constexpr Duration kLookUpTimeout = std::chrono::seconds{1};

/// Well below the shortest wait before a resend, since a nap counts into the round trip.
constexpr Duration kNap = std::chrono::milliseconds{1};
constexpr std::size_t kMaxRepliesInTurn = 64;

Failure not_entitled(std::string_view channel) {
  return fail("this token may not publish to channel '{}'", channel);
}

Failure forked_publisher() { return fail("a publisher cannot be used after fork; open another"); }

}  // namespace

/// Callers send their own events. The thread takes the replies, and sends what had to wait. Waking
/// it costs more than an event's whole way, so while events flow and nothing waits for a reply it
/// naps, and callers take the replies when they need them.
class Publisher::State {
 public:
  struct Parts {
    ApiClient api;
    std::string channel;
    ndr::FormatPtr format;
    Endpoint address;
    std::size_t max_datagram = 0;
    DatagramSocket socket;
    Doorbell doorbell;
    bool is_direct = false;
    std::optional<std::uint64_t> pass;
    bool is_durable = false;
  };

  explicit State(Parts parts)
      : parts_{std::move(parts)},
        encoder_{ndr::Encoder::make(parts_.format)},
        outlets_{session_settings(), [this](std::span<const Bytes> datagrams, Endpoint to) {
                   if (!datagrams.empty()) parts_.socket.send(datagrams, to);
                 }} {}

  Outcome<> start() {
    sender_.set_pass(parts_.pass);
    TRY_ASSIGN(thread_, start_thread(std::bind_front(&State::serve, this)));
    auto watch = DemandWatch::start(
        {parts_.api, parts_.channel, parts_.format, parts_.is_direct},
        {std::bind_front(&State::follow, this), std::bind_front(&State::extend, this),
         std::bind_front(&State::refuse, this)});
    if (!watch) return setback_of(watch);
    watch_ = std::move(*watch);
    return wait_for_room();
  }

  [[nodiscard]] bool can_publish_now() {
    if (!birthplace_.is_here()) return false;
    const Lock lock{mutex_};
    return has_room();
  }

  [[nodiscard]] Result<> standing() {
    if (!birthplace_.is_here()) return forked_publisher();
    const Lock lock{mutex_};
    return refusal_ ? Result<>{Failure{*refusal_}} : Result<>{};
  }

  Outcome<> wait_for_room() {
    if (!birthplace_.is_here()) return forked_publisher();
    Lock lock{mutex_};
    return wait(lock, &State::has_room);
  }

  Outcome<> publish(const void* object) {
    if (!birthplace_.is_here()) return forked_publisher();
    if (!encoder_) return Failure{encoder_.error()};
    Lock lock{mutex_};
    if (!has_room()) [[unlikely]] {
      if (Outcome<> room = wait(lock, &State::has_room); !room) return room;
    }
    TRY_ASSIGN(const std::span<const Bytes> pieces, encoder_->encode(object));
    push(pieces);
    return {};
  }

  Outcome<> publish_event(Bytes event) {
    if (!birthplace_.is_here()) return forked_publisher();
    if (event.empty() || event.size() > kMaxEventSize) {
      return fail("an event has 1 to {} bytes, and this one has {}", kMaxEventSize, event.size());
    }
    if (!ndr::check(*parts_.format, event)) return fail("the event does not match its format");
    Lock lock{mutex_};
    if (Outcome<> room = wait(lock, &State::has_room); !room) return room;
    push({&event, 1});
    return {};
  }

  Outcome<> flush() {
    if (!birthplace_.is_here()) return forked_publisher();
    Lock lock{mutex_};
    const std::uint64_t pushed = sender_.pushed();
    const DirectPeers::Marks marks = peers_.marks();
    const auto has_arrived = [&](const State*) {
      return sender_.acknowledged() >= pushed && !peers_.behind(marks);
    };
    if (Outcome<> arrived = wait(lock, has_arrived); !arrived) return arrived;
    const std::uint64_t bad = sender_.malformed() - std::exchange(reported_, sender_.malformed());
    if (bad != 0) return fail("channel '{}' dropped {} of the events as bad", parts_.channel, bad);
    return {};
  }

  void abandon() {
    const Lock lock{mutex_};
    refusal_ = Error{"the publisher has been abandoned"};
  }

  /// Does not wait out a silence that has lasted for the timeout already.
  void close() {
    Lock lock{mutex_};
    if (outlets_.has_guessed() && !refusal_) {
      lock.unlock();
      watch_->refresh();
      lock.lock();
    }
    const Instant given_up = Clock::now() - parts_.api.timeout();
    const bool awaits_appliance = sender_.silent_since() > given_up;
    const Instant end = Clock::now() + parts_.api.timeout();
    if (awaits_appliance && peers_.silent_since() > given_up)
      std::ignore = wait(lock, &State::is_idle);
    // One that is dead must not cost the others what is queued for them.
    end_nap();
    progress_.wait_until(lock, end, [&] {
      return refusal_ ||
             (peers_.are_served() && (!awaits_appliance || outlets_.is_appliance_served()));
    });
    lock.unlock();
    watch_.reset();
    thread_ = {};
    look_up_thread_ = {};
    const Bytes farewell = outlets_.say_farewell();
    send({&farewell, 1});
  }

  [[nodiscard]] bool is_inherited() const { return !birthplace_.is_here(); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool has_room() const { return !refusal_ && outlets_.has_room(); }
  [[nodiscard]] bool is_idle() const { return outlets_.is_idle(); }

  [[nodiscard]] Sender::Settings session_settings() const {
    return {.session = random_id(),
            .channel = parts_.channel,
            .format = parts_.format->id(),
            .description = {parts_.format->bytes().begin(), parts_.format->bytes().end()},
            .max_datagram = parts_.max_datagram,
            .is_durable = parts_.is_durable};
  }

  /// A change at the appliance waits for this to return, and so finds nothing older on its way.
  void follow(std::unique_ptr<Dispatch> dispatch) {
    Lock lock{mutex_};
    outlets_.follow(std::move(dispatch));
    parts_.doorbell.ring();
    progress_.wait_for(lock, plant::kDemandTerm / 4, [this, pushed = sender_.pushed()] {
      return sender_.acknowledged() >= pushed;
    });
  }

  void extend(Instant until) {
    const Lock lock{mutex_};
    outlets_.extend(until);
  }

  void refuse(Error why) {
    const Lock lock{mutex_};
    refusal_ = std::move(why);
    parts_.doorbell.ring();
  }

  /// Waits for as long as the appliance makes progress.
  template <typename Condition>
  Outcome<> wait(Lock& lock, Condition condition) {
    if (std::invoke(condition, this)) [[likely]]
      return {};
    const Instant start = Clock::now();
    while (!std::invoke(condition, this)) {
      if (refusal_) return Failure{*refusal_};
      const Instant now = Clock::now();
      const Instant end = std::clamp(outlets_.silent_since(), start, now) + parts_.api.timeout();
      if (now >= end) return timed_out();
      end_nap();
      ++waiting_callers_;
      progress_.wait_until(lock, end);
      --waiting_callers_;
    }
    return {};
  }

  [[nodiscard]] Outcome<> timed_out() const {
    if (const auto peer = peers_.behind(peers_.marks()); peer && sender_.silent_since() == kNever) {
      return unavailable("timed out: the subscriber of channel '{}' at {} has taken nothing for {}",
                         parts_.channel, to_string(*peer), format_duration(parts_.api.timeout()));
    }
    std::string text = fmt::format("timed out: channel '{}'", parts_.channel);
    if (parts_.address.port != 0) text += " at " + to_string(parts_.address);
    text += " has taken nothing for " + format_duration(parts_.api.timeout());
    if (!outlets_.is_appliance_served()) {
      text += fmt::format("; unacknowledged events: {}", sender_.pushed() - sender_.acknowledged());
    }
    if (parts_.is_durable) text += "; penctl stats shows whether its journal can be written";
    if (send_error_ != 0) text += "; cannot send: " + std::generic_category().message(send_error_);
    if (!look_up_note_.empty()) text += "; " + look_up_note_;
    return unavailable("{}", text);
  }

  void push(std::span<const Bytes> pieces) {
    watch_->note_event();
    if (outlets_.push(pieces)) send_pushed();
  }

  void send_pushed() {
    const Instant now = Clock::now();
    // A reply that nobody has read must not be taken for a loss.
    if (is_napping_ && (sender_.needs_reply() || now >= outlets_.deadline())) take_replies(now);
    send(sender_.poll(now));
    has_published_ = true;
    if (sender_.is_holding()) end_nap();
    if (outlets_.deadline() < wakes_at_) {
      wakes_at_ = outlets_.deadline();
      parts_.doorbell.ring();
    }
  }

  void end_nap() {
    if (std::exchange(is_napping_, false)) parts_.doorbell.ring();
  }

  void take_replies(Instant now) {
    for (std::size_t taken = 0; taken < kMaxRepliesInTurn;) {
      const std::size_t count = replies_.receive(parts_.socket);
      for (std::size_t i = 0; i < count; ++i) outlets_.accept(replies_.datagram(i), now);
      if (!replies_.is_full()) break;
      taken += count;
    }
    outlets_.report_missed();
  }

  void send(std::span<const Bytes> datagrams) {
    if (datagrams.empty() || parts_.address.port == 0) return;
    send_error_ = parts_.socket.send(datagrams, parts_.address);
  }

  void serve(const std::stop_token& stop) {
    const std::stop_callback wake{stop, [this] { parts_.doorbell.ring(); }};
    for (parts_.doorbell.hush(); !stop.stop_requested(); parts_.doorbell.hush()) {
      Lock lock{mutex_};
      const Instant now = Clock::now();
      is_napping_ = false;
      take_replies(now);
      send(sender_.poll(now));
      outlets_.poll_peers(now);
      if (now - kLookUpAfter >= std::max(sender_.silent_since(), looked_up_at_)) {
        looked_up_at_ = kNever;
        look_up_thread_ =
            start_thread(std::bind_front(&State::look_up, this)).value_or(std::jthread{});
        if (!look_up_thread_.joinable()) looked_up_at_ = now;
      }
      if (sender_.state() == Sender::State::kRefused) refusal_ = Error{sender_.refusal()};
      progress_.notify_all();
      if (refusal_) return;
      const bool is_awaited = waiting_callers_ != 0 || sender_.is_holding() || !peers_.is_empty();
      const bool naps = is_napping_ = std::exchange(has_published_, false) && !is_awaited;
      const Instant next_poll = wakes_at_ =
          std::min(outlets_.deadline(), naps ? now + kNap : kNever);
      lock.unlock();
      naps ? parts_.doorbell.nap_until(next_poll) : parts_.doorbell.wait_until(next_poll);
    }
  }

  /// On a thread of its own, since direct subscribers' replies cannot wait for a silent penstockd.
  void look_up(const std::stop_token& stop) {
    parts_.api.turn_away();  // this one may answer, and yet be cut off from the channel's home
    const auto channel = locate_anywhere(parts_.api.within(kLookUpTimeout), parts_.channel, stop);
    const Lock lock{mutex_};
    parts_.doorbell.ring();
    looked_up_at_ = Clock::now();
    if (!channel) {
      look_up_note_ = channel.error().message;
      if (channel.error().is_refusal) refusal_ = channel.error();
    } else if (!channel->may_publish) {
      refusal_ = not_entitled(parts_.channel).value();
    } else if (channel->is_direct && !parts_.is_direct) {
      refusal_ = has_become_direct(parts_.channel);
    } else if (channel->address.port == 0) {
      look_up_note_ = "the channel is not running";
    } else {
      look_up_note_.clear();
      parts_.address = channel->address;
      sender_.set_pass(channel->pass);
    }
  }

  const Birthplace birthplace_;
  std::mutex mutex_;
  std::condition_variable progress_;
  Parts parts_;
  Result<ndr::Encoder> encoder_;  ///< another host's format has none, and needs none for events
  Outlets outlets_;
  Sender& sender_ = outlets_.appliance();
  const DirectPeers& peers_ = outlets_.peers();
  std::optional<Error> refusal_;
  std::uint64_t reported_ = 0;  ///< of the events that the appliance dropped
  Burst replies_;
  std::size_t waiting_callers_ = 0;
  bool has_published_ = false;  ///< since the thread's latest turn
  bool is_napping_ = false;
  Instant wakes_at_;
  Instant looked_up_at_;  ///< `kNever` while one is under way
  std::string look_up_note_;
  int send_error_ = 0;
  std::jthread look_up_thread_;
  std::jthread thread_;
  std::unique_ptr<DemandWatch> watch_;
};

Outcome<Publisher> Publisher::open(const Appliance& appliance, std::string_view channel,
                                   ndr::FormatPtr format, bool is_durable) {
  const Outcome<ChannelInfo> info = appliance.channel(channel);
  if (!info) return setback_of(info);
  if (!info->input_schema.empty()) {
    return fail("cannot publish to channel '{}': it is derived, so publish to its source", channel);
  }
  if (info->framing != "native") {
    return fail("cannot publish to channel '{}': its framing is {}, not native", channel,
                info->framing);
  }
  if (!info->may_publish) return not_entitled(channel);
  if (is_durable && !info->has_journal) {
    return fail("a durable publisher needs a journal, and channel '{}' was added without --journal",
                channel);
  }
  if (!format) format = info->format;
  TRY(ndr::fit({*format, "the publisher"}, {*info->format, "the channel"}));
  TRY_ASSIGN(const Route route, route_to(info->host));
  TRY_ASSIGN(DatagramSocket socket, DatagramSocket::open({route.source}));
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching(std::array{socket.descriptor()}));
  auto state = std::make_unique<State>(State::Parts{.api = appliance.api()->apart(),
                                                    .channel = std::string{channel},
                                                    .format = std::move(format),
                                                    .address = info->address,
                                                    .max_datagram = route.max_datagram,
                                                    .socket = std::move(socket),
                                                    .doorbell = std::move(doorbell),
                                                    .is_direct = info->is_direct,
                                                    .pass = info->pass,
                                                    .is_durable = is_durable});
  if (const Outcome<> started = state->start(); !started) return setback_of(started);
  return Publisher{std::move(state)};
}

Publisher::Publisher(std::unique_ptr<State> state) : state_{std::move(state)} {}
Publisher::Publisher(Publisher&&) noexcept = default;

Publisher& Publisher::operator=(Publisher&& other) noexcept {
  Publisher replaced{std::exchange(state_, std::move(other.state_))};
  return *this;
}

Publisher::~Publisher() {
  if (state_ && state_->is_inherited()) std::ignore = state_.release();
  if (state_) state_->close();
}

Outcome<> Publisher::publish(const void* object) { return state_->publish(object); }
Outcome<> Publisher::publish_event(Bytes event) { return state_->publish_event(event); }
bool Publisher::has_room() const { return state_->can_publish_now(); }
Outcome<> Publisher::wait_for_room() { return state_->wait_for_room(); }
Result<> Publisher::standing() const { return state_->standing(); }
Outcome<> Publisher::flush() { return state_->flush(); }
void Publisher::abandon() { state_->abandon(); }

}  // namespace penstock::client
