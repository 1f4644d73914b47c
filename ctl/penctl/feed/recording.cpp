#include "ctl/penctl/feed/recording.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ctl/penctl/feed/notice.h"

namespace penstock::penctl {
namespace {

using wire::capture::FeedFile;

using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> regular_file(const std::string& path, int descriptor_for_dash) {
  struct stat status {};
  const int failed =
      path == "-" ? fstat(descriptor_for_dash, &status) : stat(path.c_str(), &status);
  if (failed != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

}  // namespace

ctl::Flag Recording::file_flag() {
  return {"FILE", "", &path,
          "pcap, pcapng or length-prefixed events, plain or under gzip, xz or zstd; - is standard "
          "input",
          true};
}

ctl::Flag Recording::destination_flag() {
  return {"--destination", "ADDR:PORT", &destinations,
          "The feed to read from a capture that holds several; twice for its A and B lines"};
}

Result<FeedFile> Recording::open(const schemas::Schema& schema) const {
  FeedFile::Settings settings{.size_of = [&schema](Bytes start) -> std::size_t {
    const schemas::Layout* layout = schema.declared_layout(start);
    return layout != nullptr ? layout->size : 0;
  }};
  for (const std::string& text : destinations) {
    TRY_ASSIGN(settings.destinations.emplace_back(), parse_endpoint(text));
  }
  return FeedFile::open(path, std::move(settings));
}

bool Recording::is_same_file(const std::string& other) const {
  const std::optional<FileId> own = regular_file(path, STDIN_FILENO);
  return own && own == regular_file(other, STDOUT_FILENO);
}

void read_packets(FeedFile& file, bool show_progress,
                  const std::function<bool(const wire::capture::Arrival&)>& take) {
  ProgressBar bar;
  while (const auto arrival = file.next()) {
    if (!take(*arrival)) return;
    if (show_progress) bar.update(file.progress().done, file.progress().total);
  }
}

Result<> conclude(const FeedFile& file) {
  for (const std::string& warning : file.warnings()) notify("warning: " + warning);
  return file.verdict();
}

}  // namespace penstock::penctl
