#pragma once

#include "ctl/daemon/state/deployment.h"
#include "journal/state/picture.h"

namespace penstock::ctl {

/// The way to the files that the data plane writes. Any thread may call it.
class Journals {
 public:
  struct Journal {
    journal::Path folder;
    KnownSchemaPtr schema;
    std::uint64_t incarnation = 0;  ///< of its channel

    [[nodiscard]] journal::Formats formats() const { return {folder, *schema->schema}; }
  };

  Journals(const Deployment& deployment, journal::Path root, journal::Picture::Limits limits)
      : deployment_{deployment}, root_{std::move(root)}, limits_{limits} {}

  [[nodiscard]] journal::Picture::Limits limits() const { return limits_; }
  /// `purpose` is what needs it, for the refusal of a channel that has none.
  [[nodiscard]] Outcome<Journal> find(const std::string& channel, std::string_view purpose) const;
  /// The same, once its files hold all that the channel has had so far, or have had time to.
  [[nodiscard]] Outcome<Journal> find_current(const std::string& channel,
                                              std::string_view purpose) const;
  /// `from` is as a user writes it; empty for now.
  [[nodiscard]] Outcome<journal::Position> locate(const std::string& channel,
                                                  const std::string& from) const;

  /// Of a channel that has been removed.
  [[nodiscard]] Result<> erase(const std::string& channel) const;
  /// Keeps it under another name, in place of the last that was, and logs where.
  void set_aside(const std::string& channel) const;

 private:
  const Deployment& deployment_;
  journal::Path root_;
  journal::Picture::Limits limits_;
};

}  // namespace penstock::ctl
