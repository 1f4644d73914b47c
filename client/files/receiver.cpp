#include "client/files/receiver.h"

#include <unistd.h>

#include <atomic>
#include <climits>
#include <mutex>

#include "client/files/attributes.h"
#include "client/files/net/reception.h"
#include "client/files/places.h"
#include "client/os/doorbell.h"
#include "client/os/process.h"
#include "client/peers/introductions.h"

namespace penstock::client::files {
namespace {

constexpr int kMostOffersAtOnce = 64;
constexpr std::size_t kMaxUntakenNews = 10'000;

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

class Receiver::State {
 public:
  State(Subscriber subscriber, Transfer::Home home, std::optional<std::uint64_t> limit,
        Doorbell bell, Doorbell news_bell, Doorbell end_bell)
      : bell_{std::move(bell)},
        news_bell_{std::move(news_bell)},
        end_bell_{std::move(end_bell)},
        subscriber_{std::move(subscriber)},
        reception_{std::move(home), limit, std::bind_front(&State::report, this)} {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Result<> start() {
    TRY_ASSIGN(thread_, start_batch_thread(std::bind_front(&State::run, this)));
    return {};
  }

  Outcome<std::optional<Arrival>> next(Duration wait) {
    TRY(birthplace_.check());
    if (!news_bell_.wait_until(deadline_after(wait))) return std::nullopt;
    const std::scoped_lock lock{mutex_};
    if (news_.empty()) return std::nullopt;
    const Outcome<Arrival> oldest = news_.front();
    if (oldest || !oldest.error().is_refusal) news_.pop_front();
    if (news_.empty()) news_bell_.hush();
    if (!oldest) return setback_of(oldest);
    return *oldest;
  }

  Result<Backlog> backlog() const {
    TRY(birthplace_.check());
    const std::scoped_lock lock{mutex_};
    return backlog_;
  }

  Result<bool> linger(Duration wait) {
    TRY(birthplace_.check());
    is_closed_ = true;
    bell_.ring();
    return end_bell_.wait_until(deadline_after(wait));
  }

  [[nodiscard]] bool is_inherited() const { return !birthplace_.is_here(); }

 private:
  void run(const std::stop_token& stop) {
    const std::stop_callback wake{stop, [this] { bell_.ring(); }};
    reception_.resume();
    std::vector<int> sockets;
    for (bell_.hush();; bell_.hush()) {
      const bool is_over = is_closed_ || stop.stop_requested();
      is_over ? reception_.close(!stop.stop_requested(), Clock::now()) : hear_offers();
      const Instant due = reception_.step(Clock::now());
      note(reception_.backlog());
      if (is_over && reception_.is_empty()) break;
      sockets.assign(is_over ? 0 : 1, subscriber_.descriptor());
      reception_.add_sockets(sockets);
      bell_.wait_until(due, sockets);
    }
    end_bell_.ring();
  }

  void hear_offers() {
    for (int heard = 0; heard < kMostOffersAtOnce; ++heard) {
      const Outcome<std::optional<Delivery>> next = subscriber_.next(Duration::zero());
      if (!next) return report(fail("{}", next.error().message));
      if (!*next) return;
      const Delivery& delivery = **next;
      if (delivery.kind == Delivery::Kind::kEvent) reception_.take(offer_in(delivery.event));
      if (delivery.kind == Delivery::Kind::kGap || delivery.kind == Delivery::Kind::kNewSession)
        report(unavailable("a file may have been missed: {}", delivery.notice));
    }
  }

  void report(Outcome<Arrival> news) {
    const std::scoped_lock lock{mutex_};
    if (news_.size() == kMaxUntakenNews) {
      news = Outcome<Arrival>{fail("the program has left {} files untaken", kMaxUntakenNews)};
    }
    if (!news && news.error().is_refusal) is_closed_ = true;
    if (news_.size() <= kMaxUntakenNews) news_.push_back(std::move(news));
    news_bell_.ring();
    bell_.ring();
  }

  void note(const Backlog& backlog) {
    const std::scoped_lock lock{mutex_};
    backlog_ = backlog;
  }

  const Birthplace birthplace_;
  Doorbell bell_;  ///< the thread's
  Doorbell news_bell_;
  Doorbell end_bell_;
  std::atomic<bool> is_closed_ = false;

  // The thread's own.
  Subscriber subscriber_;
  Reception reception_;

  mutable std::mutex mutex_;  ///< guards the next two
  std::deque<Outcome<Arrival>> news_;
  Backlog backlog_;

  std::jthread thread_;
};

Outcome<Receiver> Receiver::open(const Appliance& appliance, const Settings& settings) {
  TRY_ASSIGN(const UploadCap cap, UploadCap::of(settings.upload_rate));
  TRY_ASSIGN(const std::string filter, filter_with(settings.attributes, settings.filter));
  TRY(check_own_address(settings.address));
  const Outcome<ChannelInfo> info = channel_of_schema(appliance, settings.channel, "file");
  if (!info) return setback_of(info);
  Outcome<Subscriber> subscriber =
      Subscriber::open(appliance, {.channel = settings.channel,
                                   .filter = filter,
                                   .format = info->format,
                                   .output = ndr::Converter::Output::kStruct,
                                   .address = settings.address});
  if (!subscriber) return setback_of(subscriber);
  TRY_ASSIGN(Folder folder, Folder::open(settings.folder));
  std::string who = fmt::format("{}:{}", host_name(), folder.path().string());
  Transfer::Home home{std::move(folder), cap, subscriber->endpoint().address, std::move(who),
                      fmt::format("{}:{}", settings.channel, filter)};
  TRY_ASSIGN(Doorbell bell, Doorbell::watching({}));
  TRY_ASSIGN(Doorbell news_bell, Doorbell::watching({}));
  TRY_ASSIGN(Doorbell end_bell, Doorbell::watching({}));
  auto state = std::make_unique<State>(std::move(*subscriber), std::move(home), settings.limit,
                                       std::move(bell), std::move(news_bell), std::move(end_bell));
  TRY(state->start());
  return Receiver{std::move(state)};
}

Receiver::Receiver(std::unique_ptr<State> state) : state_{std::move(state)} {}
Receiver::Receiver(Receiver&&) noexcept = default;
Receiver& Receiver::operator=(Receiver&&) noexcept = default;

Receiver::~Receiver() {
  if (state_ && state_->is_inherited()) std::ignore = state_.release();
}

Outcome<std::optional<Arrival>> Receiver::next(Duration wait) { return state_->next(wait); }
Result<Backlog> Receiver::backlog() const { return state_->backlog(); }
Result<bool> Receiver::linger(Duration wait) { return state_->linger(wait); }

}  // namespace penstock::client::files
