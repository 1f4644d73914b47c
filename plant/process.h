#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "base/result.h"

/// What the appliance's two long-running programs both do to start and stop.
namespace penstock::plant {

/// Makes this process the only `program` of a state folder, until the descriptor closes.
Result<FileDescriptor> take_lock(const std::filesystem::path& lock, std::string_view program);

/// The other process that holds a lock, if any. Asking about one's own lock would release it.
std::optional<pid_t> lock_holder(const std::filesystem::path& lock);

/// Whether the process is meant to outlive its terminal, as under `nohup`.
bool hangup_is_ignored();

/// A descriptor that is readable, in every thread and for good, once SIGTERM, SIGINT or a SIGHUP
/// that is not ignored has come. Call it before starting a thread. Also ignores SIGPIPE.
Result<FileDescriptor> catch_stop_signals();

/// The text of a configuration file. Of one that is too long, enough for `config::parse` to refuse.
Result<std::string> read_config_file(const std::filesystem::path& path);

}  // namespace penstock::plant
