#include "ctl/daemon/api/token.h"

#include <sodium.h>
#include <strings.h>

#include <algorithm>
#include <set>
#include <string>

#include "base/encoding.h"
#include "ctl/daemon/log.h"
#include "plant/process.h"

namespace penstock::ctl {
namespace {

namespace fs = std::filesystem;

// A random token, even one of hexadecimal digits, fails these less than once in ten million.
constexpr std::size_t kMinDifferentCharacters = 8;
constexpr std::size_t kUnrepeatedStart = 8;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

Result<> check_strength(std::string_view secret) {
  if (!std::ranges::all_of(secret, [](char each) { return each > ' ' && each <= '~'; })) {
    return fail("must be one word of ASCII text");
  }
  if (secret.size() < Token::kMinSize || secret.size() > Token::kMaxSize) {
    return fail("must have {} to {} characters", Token::kMinSize, Token::kMaxSize);
  }
  if (std::set(secret.begin(), secret.end()).size() < kMinDifferentCharacters ||
      secret.rfind(secret.substr(0, kUnrepeatedStart)) != 0) {
    return fail("repeats itself, and so is easy to guess");
  }
  return {};
}

bool is_open_to_all(const fs::path& file) {
  std::error_code ignored;
  return (fs::status(file, ignored).permissions() & fs::perms::others_read) != fs::perms::none;
}

}  // namespace

Result<Token> Token::read(const fs::path& file) {
  if (sodium_init() < 0) return fail("cannot start libsodium");
  TRY_ASSIGN(const std::string saved, plant::read_config_file(file));
  TRY_ASSIGN(const std::string text, to_plain_utf8(saved, file.string()));
  const std::string_view secret = trimmed(text);
  if (const Result<> strong = check_strength(secret); !strong) {
    return fail("{}: the token {}; make one with: head -c 24 /dev/urandom | base64", file.string(),
                strong.error().message);
  }
  if (is_open_to_all(file)) {
    log::warning(fmt::format("every user can read the token in {}; chmod 600 it", file.string()));
  }
  return Token{secret};
}

bool Token::admits(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (authorization.size() < kScheme.size() ||
      strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return false;
  }
  const Hash shown = hash_of(trimmed(authorization.substr(kScheme.size())));
  return sodium_memcmp(shown.data(), hash_.data(), hash_.size()) == 0;
}

Token::Hash Token::hash_of(std::string_view text) {
  Hash hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()),
                     text.size(), nullptr, 0);
  return hash;
}

}  // namespace penstock::ctl
