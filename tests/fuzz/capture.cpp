// Any file, as a recorded feed: pcap, pcapng or length-prefixed, plain or compressed.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "wire/capture/feed_file.h"

namespace penstock::wire::capture {
namespace {

// A few compressed bytes can stand for gigabytes.
constexpr std::size_t kMaxArrivals = 1'000;

void require(bool condition) {
  if (!condition) std::abort();
}

std::size_t size_of(Bytes start) { return start.front() == std::byte{'A'} ? 12 : 0; }

void run(Bytes content) {
  FileDescriptor descriptor{memfd_create("capture", MFD_CLOEXEC)};
  require(pwrite(descriptor.get(), content.data(), content.size(), 0) == std::ssize(content));
  Result<FeedFile> file = FeedFile::open(
      std::make_unique<Input>("file", std::move(descriptor), content.size()), {size_of});
  if (!file) return;

  Duration time{};
  for (std::size_t count = 0; count < kMaxArrivals; ++count) {
    const std::optional<Arrival> arrival = file->next();
    if (!arrival) break;
    require(arrival->line < Lines::kMaxLines && arrival->time >= time);
    time = arrival->time;
    for (const Bytes event : arrival->packet.events) {
      [[maybe_unused]] const volatile std::byte last = event.empty() ? std::byte{} : event.back();
    }
  }
  for (const std::string& warning : file->warnings()) require(warning.starts_with("file: "));
  if (const Result<> verdict = file->verdict(); !verdict) {
    require(verdict.error().message.starts_with("file: "));
  }
}

}  // namespace
}  // namespace penstock::wire::capture

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  penstock::wire::capture::run(std::as_bytes(std::span{data, size}));
  return 0;
}
