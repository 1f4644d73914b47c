#include "ctl/penctl/notice.h"

#include <unistd.h>

#include <cstdio>

#include "ctl/printable.h"

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kClearLine = "\r\x1B[K";
constexpr std::size_t kBarWidth = 30;

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

void put(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string bar(std::uint64_t done, std::optional<std::uint64_t> total, Duration elapsed) {
  const double seconds = std::chrono::duration<double>{elapsed}.count();
  const double megabytes = static_cast<double>(done) / 1e6;
  std::string amount = fmt::format("{:.1f} MB, {:.1f} MB/s", megabytes, megabytes / seconds);
  if (!total || *total < done || done == 0) return amount;
  const double share = static_cast<double>(done) / static_cast<double>(*total);
  const std::string filled(static_cast<std::size_t>(share * kBarWidth), '#');
  return fmt::format("[{:.<{}}] {:3.0f}%  {}, {:.0f} s left", filled, kBarWidth, 100 * share,
                     amount, seconds / share - seconds);
}

}  // namespace

void notify(std::string_view text) {
  put(fmt::format("{}{}\n", on_terminal() ? kClearLine : "", ctl::printable_lines(text)));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

ProgressBar::ProgressBar(std::string label)
    : label_{std::move(label)}, next_drawing_{on_terminal() ? started_ + 500ms : kNever} {}

ProgressBar::~ProgressBar() {
  if (drawn_) put(kClearLine);
}

void ProgressBar::update(std::uint64_t done, std::optional<std::uint64_t> total) {
  if (std::exchange(done_, done) == done) return;
  const Instant now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + 100ms;
  drawn_ = true;
  put(fmt::format("{}{}{}{}", kClearLine, label_, label_.empty() ? "" : " ",
                  bar(done, total, now - started_)));
}

}  // namespace penstock::penctl
