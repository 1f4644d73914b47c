#include "journal/reading/formats.h"

#include <algorithm>

#include "base/files.h"
#include "plant/plant.h"

namespace penstock::journal {
namespace {

/// A format's id is a hash of its description, so that needs no other checksum.
ndr::FormatPtr load_format(const Path& folder, std::uint64_t id) {
  const ndr::FormatPtr format =
      read_start_of(Series::formats(folder).path_of(id), kMaxDescriptionSize)
          .and_then([](const std::string& bytes) { return ndr::Format::parse(bytes_of(bytes)); })
          .value_or(nullptr);
  return format && format->id() == FormatId{id} ? format : nullptr;
}

}  // namespace

Result<> Formats::store(const Path& folder, const ndr::Format& format) {
  const auto id = static_cast<std::uint64_t>(format.id());
  if (load_format(folder, id)) return {};
  TRY(make_folder(folder));
  return replace_file(Series::formats(folder).path_of(id), format.bytes());
}

std::vector<ndr::FormatPtr> Formats::latest(const Path& folder, std::size_t most) {
  const Series files = Series::formats(folder);
  std::multimap<std::filesystem::file_time_type, std::uint64_t> by_age;
  for (const std::uint64_t id : files.list()) {
    std::error_code error;
    by_age.emplace(std::filesystem::last_write_time(files.path_of(id), error), id);
    if (by_age.size() > most) by_age.erase(by_age.begin());
  }
  std::vector<ndr::FormatPtr> formats;
  for (const auto& [time, id] : by_age) {
    if (ndr::FormatPtr format = load_format(folder, id)) formats.push_back(std::move(format));
  }
  return formats;
}

const schemas::Binding* Formats::binding_of(FormatId format) {
  if (format == schema_.format->id()) return schema_.declared.get();
  if (const auto found = known_.find(format); found != known_.end()) return found->second;
  const ndr::FormatPtr sender = load_format(folder_, static_cast<std::uint64_t>(format));
  const bool has_room = senders_.size() + 1 < plant::kMaxFormatsOfChannel;
  const schemas::BindingPtr binding =
      sender && has_room ? schemas::bind(schema_, sender, senders_).value_or(nullptr) : nullptr;
  if (binding) senders_.push_back(binding);
  return known_[format] = binding.get();
}

}  // namespace penstock::journal
