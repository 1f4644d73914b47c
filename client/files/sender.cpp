#include "client/files/sender.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <mutex>

#include "client/files/attributes.h"
#include "client/files/ending.h"
#include "client/files/net/multicast.h"
#include "client/files/places.h"
#include "client/os/doorbell.h"
#include "client/os/process.h"
#include "client/peers/introductions.h"

namespace penstock::client::files {
namespace {

/// For receivers that start or restart meanwhile.
constexpr Duration kOfferEvery = std::chrono::milliseconds{500};

Result<> check_settings(const Sender::Settings& settings) {
  if (settings.receivers == 0 || settings.receivers > Links::kMaxPeers)
    return fail("a file can have 1 to {} receivers, not {}", Links::kMaxPeers, settings.receivers);
  if (settings.wait < Duration::zero() || settings.wait > kMaxDuration)
    return fail("the wait for receivers is from 0 to {}", format_duration(kMaxDuration));
  if (settings.multicast != Endpoint{} && !settings.multicast.address.is_multicast())
    return fail("{} is not a multicast group", to_string(settings.multicast.address));
  if (settings.path.find('\0') != std::string::npos) return fail("the path holds a NUL");
  TRY(check_own_address(settings.address));
  return check_attributes(settings.attributes);
}

/// It has yet to get its digest and its sender.
Result<Offer> offer_of(const FileDescriptor& file, const Sender::Settings& settings) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    return fail("it is not a regular file");
  Offer offer{.name = settings.name,
              .attributes = settings.attributes,
              .content = {.size = static_cast<std::uint64_t>(status.st_size)},
              .group = settings.multicast};
  if (offer.name.empty()) offer.name = std::filesystem::path{settings.path}.filename();
  if (const Result<> named = check_file_name(offer.name); !named)
    return fail("{}; send it under another", named.error().message);
  TRY(check(offer.content));
  return offer;
}

}  // namespace

class Sender::State {
 public:
  State(Settings settings, Publisher publisher, Doorbell bell, Doorbell end_bell)
      : settings_{std::move(settings)},
        publisher_{std::move(publisher)},
        bell_{std::move(bell)},
        end_bell_{std::move(end_bell)} {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Result<> start(FileDescriptor file, Offer offer, UploadCap cap) {
    file_ = std::move(file);
    offer_ = std::move(offer);
    cap_ = cap;
    progress_.size = offer_.content.size;
    TRY_ASSIGN(post_, Uplink::open(settings_.address, true, cap_));
    offer_.sender = post_->links().card();
    if (offer_.group.port != 0) {
      offer_.key = CastSender::random_key();
      TRY_ASSIGN(megaphone_, CastSender::open(offer_, cap_));
    }
    TRY_ASSIGN(thread_, start_batch_thread(std::bind_front(&State::run, this)));
    return {};
  }

  Outcome<bool> wait(Duration wait) {
    TRY(birthplace_.check());
    if (!end_bell_.wait_until(deadline_after(wait))) return false;
    const std::scoped_lock lock{mutex_};
    if (!outcome_) return setback_of(outcome_);
    return true;
  }

  Result<Progress> progress() const {
    TRY(birthplace_.check());
    const std::scoped_lock lock{mutex_};
    return progress_;
  }

  [[nodiscard]] bool is_inherited() const { return !birthplace_.is_here(); }

 private:
  void run(const std::stop_token& stop) {
    const std::stop_callback wake{stop, [this] { bell_.ring(); }};
    Outcome<> outcome = send(stop);
    publisher_.abandon();
    if (!outcome)
      outcome.error().message = fmt::format("{}: {}", settings_.path, outcome.error().message);
    std::unique_lock lock{mutex_};
    outcome_ = std::move(outcome);
    lock.unlock();
    end_bell_.ring();

    Links& links = post_->links();
    links.say_bye(Clock::now());
    for (Instant now = Clock::now(); !links.has_left(now); now = Clock::now()) {
      bell_.hush();
      bell_.wait_until(post_->transmit(now), std::array{links.socket().descriptor()});
      links.receive(Clock::now());
    }
  }

  Result<> take_digests(const std::stop_token& stop) {
    const Content& content = manifest_.content = offer_.content;
    const FileStamp stamp = stamp_of(file_);
    std::vector<std::byte> bytes;
    for (PieceIndex index = 0; index < content.pieces() && !stop.stop_requested(); ++index) {
      bytes.resize(content.size_of(index));
      if (!read_at(file_, content.offset_of(index), bytes))
        return errno != 0 ? fail("cannot read it: {}", errno_text()) : fail("it has shrunk");
      manifest_.digests.push_back(digest_of(bytes));
      const std::scoped_lock lock{mutex_};
      progress_.done = content.offset_of(index + 1);
    }
    if (std::byte more{}; read_at(file_, content.size, {&more, 1}))
      return fail("it is still growing; send it once it has been written");
    // Later reads would not show it for the pieces that receivers take from an older file.
    if (stamp_of(file_) != stamp)
      return fail("it has changed while it was read; send it once it has been written");
    offer_.content.digest = manifest_.content.digest = manifest_.digest();
    return {};
  }

  Outcome<> send(const std::stop_token& stop) {
    TRY(take_digests(stop));
    if (stop.stop_requested()) return {};
    Links& links = post_->links();
    seed_.emplace(file_, manifest_, *post_, megaphone_.get(), offer_.sender.pass);
    if (settings_.leaves_early) seed_->spare_itself();
    links.attach(*seed_);
    Outcome<> offered = publish(publisher_, offer_).and_then([&] { return publisher_.flush(); });
    if (!offered) return offered;

    Ending ending{settings_, Clock::now()};
    Instant offered_at = Clock::now();
    for (Instant now = offered_at; !stop.stop_requested(); now = Clock::now()) {
      if (now - offered_at >= kOfferEvery && publisher_.has_room() && publish(publisher_, offer_))
        offered_at = now;
      links.receive(now);
      TRY(seed_->step(now));
      const Instant due = post_->transmit(Clock::now());
      const Seed::Tally tally = seed_->tally();
      note(tally);
      // Those who have come go on without the appliance.
      if (tally.fetching == 0 && tally.stored < settings_.receivers && seed_->lapses().empty())
        TRY(publisher_.standing());
      if (std::optional<Outcome<>> verdict = ending.verdict(tally, seed_->lapses(), now))
        return *verdict;
      bell_.wait_until(due, std::array{links.socket().descriptor()});
    }
    return {};
  }

  void note(const Seed::Tally& tally) {
    const std::uint64_t uploaded =
        post_->links().bytes_sent() + (megaphone_ ? megaphone_->bytes_sent() : 0);
    const std::scoped_lock lock{mutex_};
    progress_ = {false,    offer_.content.size, tally.mean_done,
                 uploaded, tally.fetching,      tally.stored};
  }

  const Birthplace birthplace_;
  const Settings settings_;
  Publisher publisher_;
  Doorbell bell_;  ///< the thread's
  Doorbell end_bell_;

  // The thread's own.
  FileDescriptor file_;
  Offer offer_;
  Manifest manifest_;
  UploadCap cap_;
  std::unique_ptr<Uplink> post_;
  std::unique_ptr<CastSender> megaphone_;
  std::optional<Seed> seed_;

  mutable std::mutex mutex_;  ///< guards the next two
  Progress progress_;
  Outcome<> outcome_;

  std::jthread thread_;
};

Outcome<Sender> Sender::open(const Appliance& appliance, Settings settings) {
  TRY(check_settings(settings));
  TRY_ASSIGN(const UploadCap cap, UploadCap::of(settings.upload_rate));
  FileDescriptor file{::open(settings.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  if (!file) return fail("cannot read {}: {}", settings.path, errno_text());
  Result<Offer> offer = offer_of(file, settings);
  if (!offer) return fail("cannot send {}: {}", settings.path, offer.error().message);

  const Outcome<ChannelInfo> info = channel_of_schema(appliance, settings.channel, "file");
  if (!info) return setback_of(info);
  Outcome<Publisher> publisher = Publisher::open(appliance, settings.channel, info->format);
  if (!publisher) return setback_of(publisher);
  if (settings.address.is_any()) {
    TRY_ASSIGN(const Route route, route_to(info->host));
    settings.address = route.source;
  }
  TRY_ASSIGN(Doorbell bell, Doorbell::watching({}));
  TRY_ASSIGN(Doorbell end_bell, Doorbell::watching({}));
  auto state = std::make_unique<State>(std::move(settings), std::move(*publisher), std::move(bell),
                                       std::move(end_bell));
  TRY(state->start(std::move(file), std::move(*offer), cap));
  return Sender{std::move(state)};
}

Sender::Sender(std::unique_ptr<State> state) : state_{std::move(state)} {}
Sender::Sender(Sender&&) noexcept = default;
Sender& Sender::operator=(Sender&&) noexcept = default;

Sender::~Sender() {
  if (state_ && state_->is_inherited()) std::ignore = state_.release();
}

Outcome<bool> Sender::wait(Duration wait) { return state_->wait(wait); }
Result<Sender::Progress> Sender::progress() const { return state_->progress(); }

}  // namespace penstock::client::files
