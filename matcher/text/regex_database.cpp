#include "matcher/text/regex_database.h"

#include <hs/hs_runtime.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <filesystem>

#include "base/clock.h"
#include "base/file_descriptor.h"
#include "base/launch.h"
#include "matcher/text/compiler.h"

namespace penstock::matcher {
namespace {

using namespace regex_compiler;

struct Ending {
  int status = 0;
  std::string output;
};

/// Beside this program, or else in a `bin` a little above it, as for tests and benchmarks.
std::filesystem::path compiler_path() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* place : {".", "../bin", "../../bin"}) {
    if (exists(folder / place / kProgram, ignored)) return folder / place / kProgram;
  }
  return folder / kProgram;
}

Result<FileDescriptor> file_of(std::string_view contents) {
  FileDescriptor file{memfd_create(kProgram, MFD_CLOEXEC)};
  if (file && pwrite(file.get(), contents.data(), contents.size(), 0) == std::ssize(contents)) {
    return file;
  }
  return fail("cannot make a file for {}: {}", kProgram, errno_text());
}

Result<Ending> run_compiler(std::span<const std::string> patterns, const std::stop_token& stop) {
  std::string list;
  for (const std::string& pattern : patterns) list.append(pattern).push_back('\0');
  TRY_ASSIGN(const FileDescriptor input, file_of(list));
  TRY_ASSIGN(const FileDescriptor output, file_of(""));
  const auto time = kTimeForOne + kTimeForEachMore * (patterns.size() - 1);
  static const std::string kCompiler = compiler_path();
  TRY_ASSIGN(const pid_t child,
             spawn({kCompiler, std::to_string(time.count()), input.get(), output.get()}));
  {
    // It is reaped only afterwards, so that its id cannot pass to a stranger meanwhile.
    const std::stop_callback cut_short{stop, [child] { kill(child, SIGKILL); }};
    siginfo_t ignored{};
    while (waitid(P_PID, child, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
  }
  Ending ending;
  waitpid(child, &ending.status, 0);
  ending.output.resize(lseek(output.get(), 0, SEEK_END));
  if (pread(output.get(), ending.output.data(), ending.output.size(), 0) !=
      std::ssize(ending.output)) {
    return fail("cannot read what {} wrote: {}", kProgram, errno_text());
  }
  return ending;
}

RegexDatabase::Refusal refusal_in(const Ending& ending, std::span<const std::string> patterns) {
  int position = -1;
  std::string reason = "the compiler failed on it";
  if (WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGPROF) {
    reason = "it takes over " + format_duration(kTimeForOne) + " to compile";
  } else if (WIFEXITED(ending.status) && WEXITSTATUS(ending.status) == kRefused) {
    const std::string& words = ending.output;
    std::from_chars(words.data(), words.data() + words.size(), position);
    reason = words.substr(words.find(' ') + 1);
  }
  if (patterns.size() == 1) position = 0;
  if (position < 0 || position >= std::ssize(patterns)) return {.error = {reason}};
  return {position,
          {fmt::format("cannot use the regular expression \"{:.80}\": {}", patterns[position],
                       reason)}};
}

}  // namespace

tl::expected<RegexDatabase, RegexDatabase::Refusal> RegexDatabase::compile(
    std::span<const std::string> patterns, const std::stop_token& stop) {
  const Result<Ending> ending = run_compiler(patterns, stop);
  if (ending && ending->status != kCompiled) return tl::unexpected{refusal_in(*ending, patterns)};
  return ending.and_then([](const Ending& done) { return load(done.output); })
      .map_error([](Error error) {
        return Refusal{0, std::move(error)};
      });
}

Result<RegexDatabase> RegexDatabase::load(std::string_view serialised) {
  RegexDatabase loaded;
  hs_database* database = nullptr;
  hs_scratch* scratch = nullptr;
  hs_error_t error = hs_deserialize_database(serialised.data(), serialised.size(), &database);
  loaded.database_.reset(database);
  if (error == HS_SUCCESS) error = hs_alloc_scratch(database, &scratch);
  loaded.scratch_.reset(scratch);
  if (error != HS_SUCCESS) return fail("Hyperscan cannot load its database: error {}", error);
  return loaded;
}

void RegexDatabase::scan(std::string_view text, absl::FunctionRef<void(unsigned)> visit) const {
  const auto on_match = [](unsigned id, unsigned long long /*from*/, unsigned long long /*to*/,
                           unsigned /*flags*/, void* context) {
    (*static_cast<decltype(visit)*>(context))(id);
    return 0;
  };
  hs_scan(database_.get(), text.empty() ? "" : text.data(), static_cast<unsigned>(text.size()), 0,
          scratch_.get(), on_match, &visit);
}

void RegexDatabase::Free::operator()(hs_database* database) const { hs_free_database(database); }
void RegexDatabase::Free::operator()(hs_scratch* scratch) const { hs_free_scratch(scratch); }

}  // namespace penstock::matcher
