#include "ctl/daemon/access/audit_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/files.h"
#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/log.h"

namespace penstock::ctl {
namespace {

using plant::Json;

constexpr int kAuditVersion = 1;
constexpr std::size_t kMaxRefusal = 300;

/// A full disk or a power cut may have left half a line.
bool ends_in_mid_line(const FileDescriptor& file) {
  const off_t size = lseek(file.get(), 0, SEEK_END);
  char last = '\n';
  return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

Json entry_for(const Request& request, const std::string& id) {
  const Caller& caller = request.caller;
  return {{"version", kAuditVersion},
          {"id", id},
          {"time", log::timestamp()},
          {"user", caller.user ? Json(caller.user->name) : Json()},
          {"token", caller.user ? Json(caller.token_id) : Json()},
          {"from", caller.origin},
          {"method", request.method},
          {"path", fmt::format("/{}", fmt::join(request.path, "/"))},
          {"query", request.query},
          {"body", request.body.substr(0, AuditLog::kMaxBody)},
          {"body_size", request.body.size()}};
}

}  // namespace

bool AuditLog::make_room_for(const Request& request, Instant now) {
  if (request.caller.is_administrator()) return true;
  const std::size_t size = kMaxRefusal + plant::json_text(entry_for(request, "")).size();
  const std::scoped_lock lock{mutex_};
  if (now >= hour_ends_) {
    hour_ends_ = now + std::chrono::hours{1};
    bytes_of_user_.clear();
  }
  std::size_t& used = bytes_of_user_[request.caller.user->name];
  if (used + size > kMaxBytesInHour) return false;
  used += size;
  return true;
}

Result<std::string> AuditLog::note(const Request& request, Sync sync) {
  std::string id = fmt::format("{:016x}", random_pass());
  TRY(append(entry_for(request, id), sync));
  return id;
}

void AuditLog::note_refusal(const std::string& id, const Refusal& refusal) {
  std::ignore = append({{"version", kAuditVersion},
                        {"id", id},
                        {"status", static_cast<unsigned>(refusal.kind)},
                        {"refused", refusal.message.substr(0, kMaxRefusal)}},
                       Sync::kLater);
}

// Opened each time, so that it can be moved away at any time.
Result<> AuditLog::append(const Json& entry, Sync sync) {
  std::unique_lock lock{mutex_};
  const FileDescriptor file{
      open(file_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return fail("cannot write {}: {}", file_.string(), errno_text());
  const std::string line = (ends_in_mid_line(file) ? "\n" : "") + plant::json_text(entry) + '\n';
  Bytes rest = bytes_of(line);
  TRY(write_all(file, file_, rest));
  lock.unlock();
  return sync == Sync::kNow ? sync_file(file, file_) : Result<>{};
}

Result<Json> AuditLog::latest(std::size_t count) const {
  std::ifstream file{file_, std::ios::ate};
  if (!file) {
    if (errno == ENOENT) return Json::array();
    return fail("cannot read {}: {}", file_.string(), errno_text());
  }
  file.seekg(std::max<std::streamoff>(0, std::streamoff{file.tellg()} - std::streamoff{kMaxRead}));
  std::vector<Json> entries;
  std::map<std::string, std::size_t> position_of_id;
  for (std::string line; std::getline(file, line);) {
    Json entry = plant::parse_json(line).value_or(Json{});
    if (!entry.is_object() || !entry["id"].is_string()) continue;
    if (!entry.contains("refused")) {
      position_of_id[entry["id"]] = entries.size();
      entry.update({{"status", nullptr}, {"refused", nullptr}});
      entries.push_back(std::move(entry));
    } else if (const auto asked = position_of_id.find(entry["id"]); asked != position_of_id.end()) {
      entries[asked->second].update(entry);
    }
  }
  entries.erase(entries.begin(),
                entries.end() - static_cast<std::ptrdiff_t>(std::min(count, entries.size())));
  return Json(std::move(entries));
}

}  // namespace penstock::ctl
