#pragma once

#include <string>

#include "base/result.h"
#include "config/value.h"
#include "plant/coding/json.h"

namespace penstock::penctl {

/// A plant in TOML. Its tables have the keys of the API's objects.
class PlantFile {
 public:
  static constexpr std::size_t kMaxSize = std::size_t{64} << 20;

  static Result<PlantFile> read(const std::string& path);

  /// As the API takes it, with the files that it names pasted in.
  [[nodiscard]] Result<plant::Json> to_json() const;
  /// Puts the place in the file before a refusal of penstockd's, where that names one thing.
  [[nodiscard]] Error locate(const Error& refusal) const;

 private:
  PlantFile(std::string path, config::Value top) : path_{std::move(path)}, top_{std::move(top)} {}

  [[nodiscard]] Result<plant::Json> table_to_json(const config::Value& table) const;
  [[nodiscard]] std::string path_in(const config::Value& file) const;

  std::string path_;
  config::Value top_;
};

/// The other way.
std::string to_toml(const plant::Json& plant);

}  // namespace penstock::penctl
