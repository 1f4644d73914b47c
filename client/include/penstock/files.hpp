// Files with owners and exceptions. C++17 or later. files.h has the contracts.
#pragma once

#include <penstock/files.h>

#include <penstock.hpp>

namespace penstock {

struct SendOptions {
  std::string name{};
  std::string attributes{};
  std::uint64_t receivers = 0;
  std::chrono::milliseconds wait{};
  std::uint64_t upload_rate = 0;
  std::string multicast{};
  std::string address{};
  bool leave_early = false;
};

struct ReceiveOptions {
  std::string filter{};
  std::string attributes{};
  std::uint64_t limit = 0;
  std::uint64_t upload_rate = 0;
  std::string address{};
};

struct File {
  std::string name;
  std::string path;
  std::uint64_t size = 0;
  std::string attributes;
};

namespace detail {

struct CloseFiles {
  void operator()(penstock_sender* sender) const { penstock_sender_close(sender); }
  void operator()(penstock_receiver* receiver) const { penstock_receiver_close(receiver); }
};

}  // namespace detail

class Sender {
 public:
  Sender(const std::string& channel, const std::string& path, const SendOptions& options = {},
         const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    const penstock_send_options how{sizeof how,
                                    options.name.c_str(),
                                    options.attributes.c_str(),
                                    options.receivers,
                                    options.wait.count(),
                                    options.upload_rate,
                                    options.multicast.c_str(),
                                    options.address.c_str(),
                                    options.leave_early ? PENSTOCK_LEAVE_EARLY : 0};
    penstock_sender* opened = nullptr;
    detail::checked(penstock_sender_open(&where, channel.c_str(), path.c_str(), &how, &opened));
    handle_.reset(opened);
  }

  [[nodiscard]] bool wait(std::chrono::milliseconds longest) {
    return detail::checked(penstock_sender_wait(handle_.get(), longest.count())) == PENSTOCK_OK;
  }
  void wait() {
    while (!wait(kForever)) continue;
  }

  [[nodiscard]] penstock_send_progress progress() {
    const penstock_send_progress* now = nullptr;
    detail::checked(penstock_sender_progress(handle_.get(), &now));
    return *now;
  }

 private:
  std::unique_ptr<penstock_sender, detail::CloseFiles> handle_;
};

class Receiver {
 public:
  Receiver(const std::string& channel, const std::string& folder,
           const ReceiveOptions& options = {}, const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    const penstock_receive_options how{
        sizeof how,    options.filter.c_str(), options.attributes.c_str(),
        options.limit, options.upload_rate,    options.address.c_str()};
    penstock_receiver* opened = nullptr;
    detail::checked(penstock_receiver_open(&where, channel.c_str(), folder.c_str(), &how, &opened));
    handle_.reset(opened);
  }

  std::optional<File> receive(std::chrono::milliseconds wait = kForever) {
    const penstock_file* file = nullptr;
    if (detail::checked(penstock_receive(handle_.get(), wait.count(), &file)) != PENSTOCK_OK)
      return std::nullopt;
    return File{file->name, file->path, file->size, file->attributes};
  }

  [[nodiscard]] penstock_receive_progress progress() {
    const penstock_receive_progress* now = nullptr;
    detail::checked(penstock_receiver_progress(handle_.get(), &now));
    return *now;
  }

  bool linger(std::chrono::milliseconds wait) {
    return detail::checked(penstock_receiver_linger(handle_.get(), wait.count())) == PENSTOCK_OK;
  }

 private:
  std::unique_ptr<penstock_receiver, detail::CloseFiles> handle_;
};

}  // namespace penstock
