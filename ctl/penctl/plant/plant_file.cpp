#include "ctl/penctl/plant/plant_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/encoding.h"
#include "base/files.h"
#include "base/size.h"
#include "ctl/penctl/feed/code_choice.h"
#include "plant/coding/lines.h"
#include "schemas/idl/idl.h"

namespace penstock::penctl {
namespace {

using config::Value;
using plant::Json;

constexpr int kPlantFileVersion = 1;
/// In the order in which they are written.
constexpr std::array<std::string_view, 5> kTopKeys{"version", "schema", "channel", "subscription",
                                                   "user"};

/// Each dot of a key nests a table, which the parser frees by recursion.
Result<> check_dots(std::string_view text, std::string_view path) {
  constexpr std::ptrdiff_t kMaxDots = 10'000;
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (std::ranges::count(plant::take_line(text), '.') <= kMaxDots) continue;
    return fail("{}:{}: a line may have at most {} dots", path, number, kMaxDots);
  }
  return {};
}

/// A key that `is_users` is a name of their own, and says nothing of its value.
Result<Json> json_of(const Value& value, bool is_users = false) {
  using enum Value::Kind;
  if (value.kind == kString && !is_users &&
      (value.key == "max_queue_size" || value.key == "max_state" || value.key == "size")) {
    return value.locate(parse_size(value.text)).map([](std::uint64_t size) { return Json(size); });
  }
  if (value.kind == kString) return Json(value.text);
  if (value.kind == kBoolean) return Json(value.number != 0);
  if (value.kind == kInteger) return Json(value.number);
  if (value.kind == kOther)
    return value.refuse("{} must be in quotes, or a whole number", value.key);
  Json whole = value.kind == kArray ? Json::array() : Json::object();
  for (const Value& member : value.members) {
    TRY_ASSIGN(Json part, json_of(member, value.key == "parameters" || value.key == "reads"));
    (value.kind == kArray ? whole.emplace_back() : whole[member.key]) = std::move(part);
  }
  return whole;
}

/// The key, at any depth, that a message quotes as unknown or begins with.
const Value* culprit_in(const Value& table, std::string_view message) {
  for (const Value& member : table.members) {
    if (message.starts_with(fmt::format("unknown key '{}'", member.key))) return &member;
    if (!message.starts_with(member.key + ": ")) continue;
    const Value* deeper = culprit_in(member, message.substr(member.key.size() + 2));
    return deeper != nullptr ? deeper : &member;
  }
  return nullptr;
}

std::string toml_string(const std::string& text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const bool is_plain = std::ranges::none_of(text, [](unsigned char byte) {
    return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F;
  });
  if (is_plain && has("\n") && !has("'''") && !text.ends_with('\''))
    return fmt::format("'''\n{}'''", text);
  if (is_plain && has("\"") && !has("\n") && !has("'")) return fmt::format("'{}'", text);
  std::string quoted;
  for (const char byte : Json(text).dump()) quoted += byte == 0x7F ? "\\u007F" : std::string{byte};
  return quoted;
}

std::string toml_key(const std::string& key) {
  const bool is_bare = std::ranges::all_of(key, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-';
  });
  return is_bare ? key : Json(key).dump();
}

std::string toml_value(const Json& value) {
  if (value.is_string()) return toml_string(value);
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items(value.size());
  std::transform(value.begin(), value.end(), items.begin(), toml_value);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

/// The name comes first, long texts last, and then the tables within.
void write_table(const Json& table, const std::string& path, std::string& out) {
  std::vector<std::pair<int, std::string>> order;
  for (const auto& item : table.items()) {
    const bool is_long = item.key() == "idl" || item.key() == "text";
    order.emplace_back(item.value().is_object() ? 3
                       : is_long                ? 2
                       : item.key() == "name"   ? 0
                                                : 1,
                       item.key());
  }
  std::ranges::sort(order);
  for (const auto& [rank, key] : order) {
    if (const Json& value = table.at(key); value.is_object()) {
      out += fmt::format("[{}.{}]\n", path, key);
      write_table(value, fmt::format("{}.{}", path, key), out);
    } else {
      out += fmt::format("{} = {}\n", toml_key(key), toml_value(value));
    }
  }
}

}  // namespace

Result<PlantFile> PlantFile::read(const std::string& path) {
  TRY_ASSIGN(const std::string saved, read_start_of(path, kMaxSize + 1));
  if (saved.size() > kMaxSize)
    return fail("{} is over the limit of {}", path, format_size(kMaxSize));
  TRY_ASSIGN(const std::string text, to_plain_utf8(saved, path));
  TRY(check_dots(text, path));
  TRY_ASSIGN(Value top, config::parse_toml(text, path));
  // First, because a newer file's other keys would be refused for the wrong reason.
  const Value* version = top.find("version");
  if (version != nullptr &&
      (version->kind != Value::Kind::kInteger || version->number != kPlantFileVersion)) {
    return version->refuse("this release reads only version = {}", kPlantFileVersion);
  }
  for (const Value& member : top.members) {
    if (std::ranges::count(kTopKeys, member.key) == 0)
      return config::refuse_unknown_key(member, "a plant", kTopKeys);
  }
  // So that an empty file, or one of another kind, cannot remove everything.
  if (version == nullptr)
    return fail("{}: a plant begins with the line: version = {}", path, kPlantFileVersion);
  return PlantFile{path, std::move(top)};
}

Result<Json> PlantFile::to_json() const {
  Json whole;
  for (const std::string_view kind : std::span{kTopKeys}.subspan(1)) {
    Json& list = whole[fmt::format("{}s", kind)] = Json::array();
    const Value* tables = top_.find(kind);
    if (tables == nullptr) continue;
    const auto is_table = [](const Value& each) { return each.kind == Value::Kind::kTable; };
    if (tables->kind != Value::Kind::kArray || !std::ranges::all_of(tables->members, is_table)) {
      return tables->refuse("write each one as [[{}]]", kind);
    }
    for (const Value& table : tables->members) {
      TRY_ASSIGN(list.emplace_back(), table_to_json(table));
    }
  }
  return whole;
}

Result<Json> PlantFile::table_to_json(const Value& table) const {
  TRY_ASSIGN(Json item, json_of(table));
  if (table.key == "schema") {
    for (const Value& member : table.members) {
      constexpr std::array<std::string_view, 3> kKeys{"file", "idl", "schemas"};
      if (std::ranges::count(kKeys, member.key) == 0)
        return config::refuse_unknown_key(member, "[[schema]]", kKeys);
    }
    const Value* file = table.find("file");
    if ((file == nullptr) != item.contains("idl"))
      return table.refuse("[[schema]] needs either 'file' or 'idl'");
    if (file == nullptr) return item;
    TRY_ASSIGN(const auto document, file->locate(idl::Document::read(path_in(*file), {})));
    item.erase("file");
    item["idl"] = document.text();
    return item;
  }
  if (const Value* name = table.find("name");
      name == nullptr || name->kind != Value::Kind::kString) {
    return table.refuse("[[{}]] needs a name, in quotes", table.key);
  }
  const Value* file = &table;
  for (const char* key : {"derived", "code", "file"})
    file = file != nullptr ? file->find(key) : nullptr;
  if (file == nullptr) return item;
  Json& code = item["derived"]["code"];
  if (code.contains("text")) return file->refuse("code has either 'file' or 'text'");
  TRY_ASSIGN(const plant::Code loaded, file->locate(CodeChoice{.file = path_in(*file)}.load()));
  code.erase("file");
  code.emplace("name", std::filesystem::path{file->text}.filename().string());
  code["text"] = loaded.text;
  return item;
}

std::string PlantFile::path_in(const Value& file) const {
  return std::filesystem::path{path_}.parent_path() / file.text;
}

Error PlantFile::locate(const Error& refusal) const {
  const std::string_view message = refusal.message;
  const Value* tables = top_.find(message.substr(0, message.find(' ')));
  if (tables == nullptr) return refusal;
  // From the end, which is where a name that comes twice is wrong.
  for (std::size_t position = tables->members.size(); position-- > 0;) {
    const Value* table = &tables->members[position];
    const Value* name = table->find("name");
    const std::string prefix =
        fmt::format("{} '{}': ", table->key, name != nullptr ? name->text : "");
    if (!message.starts_with(prefix)) continue;
    const Value* culprit = culprit_in(*table, message.substr(prefix.size()));
    return {fmt::format("{}: {}", culprit != nullptr ? culprit->key_place : table->place, message)};
  }
  return refusal;
}

std::string to_toml(const Json& plant) {
  std::string out = fmt::format("version = {}\n", kPlantFileVersion);
  for (const std::string_view kind : std::span{kTopKeys}.subspan(1)) {
    const auto list = plant.find(fmt::format("{}s", kind));
    if (list == plant.end()) continue;
    for (const Json& table : *list) {
      out += fmt::format("\n[[{}]]\n", kind);
      write_table(table, std::string{kind}, out);
    }
  }
  return out;
}

}  // namespace penstock::penctl
