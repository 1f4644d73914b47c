#include "journal/disk/retention.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "journal/disk/log_reader.h"

namespace penstock::journal {
namespace {

/// The files of one series, the oldest first.
class Shelf {
 public:
  struct File {
    std::uint64_t number = 0;
    std::uint64_t size = 0;
    WallTime written;
  };

  explicit Shelf(Series series) : series_{std::move(series)} {
    for (const std::uint64_t number : series_.list()) {
      struct stat status {};
      if (stat(series_.path_of(number).c_str(), &status) != 0) continue;
      const WallTime written{std::chrono::seconds{status.st_mtim.tv_sec} +
                             Duration{status.st_mtim.tv_nsec}};
      bytes_ += files_.emplace_back(File{number, std::uint64_t(status.st_size), written}).size;
    }
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t count() const { return files_.size(); }

  /// Returns whether it did.
  bool drop_oldest_if(absl::FunctionRef<bool(const File&)> must_go) {
    if (files_.size() < 2 || !must_go(files_.front())) return false;
    unlink(series_.path_of(files_.front().number).c_str());
    bytes_ -= files_.front().size;
    files_.pop_front();
    return true;
  }

  void drop_while(absl::FunctionRef<bool(const File&)> must_go) {
    while (drop_oldest_if(must_go)) continue;
  }

 private:
  Series series_;
  std::deque<File> files_;
  std::uint64_t bytes_ = 0;
};

Position first_position(const Path& folder, std::uint64_t segment) {
  LogReader log{Series::events(folder), segment};
  const Block* first = log.next();
  return first != nullptr ? first->head.position : kNoPosition;
}

}  // namespace

std::uint64_t segment_size_for(const plant::Journaling& settings) {
  return std::min<std::uint64_t>(settings.size / 16, 256 << 20);
}

Holdings trim(const Path& folder, const plant::Journaling& settings, WallTime now,
              Position checkpointed) {
  Shelf events{Series::events(folder)};
  Shelf receipts{Series::receipts(folder)};
  Shelf checkpoints{Series::checkpoints(folder)};
  Shelf landmarks{Series::landmarks(folder)};
  const auto total = [&] {
    return events.bytes() + receipts.bytes() + std::min(checkpoints.bytes(), settings.size / 4) +
           landmarks.bytes();
  };
  const auto is_old = [&](const Shelf::File& file) { return now - file.written > settings.age; };

  // A wide fan-out makes more receipts than events, and many keys make large checkpoints. Neither
  // may push the events out.
  receipts.drop_while(
      [&](const auto& file) { return is_old(file) || receipts.bytes() > settings.size / 4; });
  checkpoints.drop_while(
      [&](const auto& /*file*/) { return checkpoints.bytes() > settings.size / 4; });
  landmarks.drop_while(
      [&](const auto& file) { return is_old(file) || landmarks.bytes() > settings.size / 32; });
  Position first = kNoPosition;
  bool is_spared = false;
  do {
    first = first_position(folder, 0);
    checkpoints.drop_while([&](const Shelf::File& file) { return file.number < first; });
  } while (events.drop_oldest_if([&](const auto& file) {
    if (total() > settings.size - settings.size / 8) return true;
    is_spared = is_old(file) && first_position(folder, file.number + 1) > checkpointed;
    return is_old(file) && !is_spared;
  }));
  return {total(), events.count(), first, is_spared};
}

}  // namespace penstock::journal
