#include <penstock/files.h>

#include "client/c/calls.h"
#include "client/files/places.h"
#include "client/files/receiver.h"
#include "client/files/sender.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct penstock_sender {
  penstock::client::files::Sender core;
  penstock_send_progress progress{};
};

struct penstock_receiver {
  penstock::client::files::Receiver core;
  penstock::client::files::Arrival arrival;
  penstock_file file{};
  penstock_receive_progress progress{};
};
// NOLINTEND(readability-identifier-naming)

namespace penstock::client::files {

extern "C" {

penstock_status penstock_sender_open(const penstock_appliance* appliance, const char* channel,
                                     const char* path, const penstock_send_options* options,
                                     penstock_sender** sender) {
  return open_into(sender, [&]() -> Outcome<Sender> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY_ASSIGN(const auto how, copy_of(options, "penstock_send_options"));
    TRY(check_flags(how.flags, PENSTOCK_LEAVE_EARLY));
    TRY(require(path, "path"));
    Sender::Settings settings{.channel = text_or_none(channel),
                              .path = path,
                              .name = text_or_none(how.name),
                              .attributes = text_or_none(how.attributes),
                              .leaves_early = (how.flags & PENSTOCK_LEAVE_EARLY) != 0,
                              .upload_rate = how.upload_rate};
    if (how.receivers != 0) settings.receivers = how.receivers;
    if (how.wait_ms != 0) settings.wait = to_wait(how.wait_ms);
    TRY_ASSIGN(settings.multicast, parse_or_none(text_or_none(how.multicast), parse_endpoint));
    TRY_ASSIGN(settings.address, parse_or_none(text_or_none(how.address), parse_ipv4));
    return Sender::open(where, std::move(settings));
  });
}

penstock_status penstock_sender_wait(penstock_sender* sender, std::int64_t wait_ms) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(sender, "sender"));
    return sender->core.wait(to_wait(wait_ms));
  });
}

penstock_status penstock_sender_progress(penstock_sender* sender,
                                         const penstock_send_progress** progress) {
  return guarded([&]() -> Outcome<> {
    TRY(require(sender, "sender"));
    TRY(require(progress, "place for the progress"));
    TRY_ASSIGN(const Sender::Progress now, sender->core.progress());
    sender->progress = {now.is_reading, now.size, now.done, now.uploaded, now.fetching, now.stored};
    *progress = &sender->progress;
    return {};
  });
}

void penstock_sender_close(penstock_sender* sender) { delete sender; }

penstock_status penstock_receiver_open(const penstock_appliance* appliance, const char* channel,
                                       const char* folder, const penstock_receive_options* options,
                                       penstock_receiver** receiver) {
  return open_into(receiver, [&]() -> Outcome<Receiver> {
    TRY_ASSIGN(const Appliance where, appliance_of(appliance));
    TRY_ASSIGN(const auto how, copy_of(options, "penstock_receive_options"));
    Receiver::Settings settings{.channel = text_or_none(channel),
                                .folder = text_or_none(folder),
                                .filter = text_or_none(how.filter),
                                .attributes = text_or_none(how.attributes),
                                .upload_rate = how.upload_rate};
    if (how.limit != 0) settings.limit = how.limit;
    TRY_ASSIGN(settings.address, parse_or_none(text_or_none(how.address), parse_ipv4));
    return Receiver::open(where, settings);
  });
}

penstock_status penstock_receive(penstock_receiver* receiver, std::int64_t wait_ms,
                                 const penstock_file** file) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(receiver, "receiver"));
    TRY(require(file, "place for the file"));
    *file = nullptr;
    const Outcome<std::optional<Arrival>> next = receiver->core.next(to_wait(wait_ms));
    if (!next) return setback_of(next);
    if (!*next) return false;
    const Arrival& own = receiver->arrival = **next;
    receiver->file = {own.name.c_str(), own.path.c_str(), own.size, own.attributes.c_str()};
    *file = &receiver->file;
    return true;
  });
}

penstock_status penstock_receiver_progress(penstock_receiver* receiver,
                                           const penstock_receive_progress** progress) {
  return guarded([&]() -> Outcome<> {
    TRY(require(receiver, "receiver"));
    TRY(require(progress, "place for the progress"));
    TRY_ASSIGN(const Backlog now, receiver->core.backlog());
    receiver->progress = {now.files, now.size, now.done};
    *progress = &receiver->progress;
    return {};
  });
}

penstock_status penstock_receiver_linger(penstock_receiver* receiver, std::int64_t wait_ms) {
  return waited([&]() -> Outcome<bool> {
    TRY(require(receiver, "receiver"));
    TRY_ASSIGN(const bool is_over, receiver->core.linger(to_wait(wait_ms)));
    return is_over;
  });
}

void penstock_receiver_close(penstock_receiver* receiver) { delete receiver; }

}  // extern "C"

}  // namespace penstock::client::files
