#include "loadgen/measure/findings.h"

#include <array>

#include "loadgen/measure/search.h"

namespace penstock::loadgen {
namespace {

using Purpose = Trial::Purpose;
using Verdict = Trial::Verdict;

constexpr Duration kLongestWarmUp = std::chrono::seconds{1};
constexpr std::array kLatencyShares{0.1, 0.5, 0.9};

class Investigation {
 public:
  Investigation(const Settings& settings, const PlayTrial& play)
      : settings_{settings}, play_{play} {}

  Result<Findings> run() {
    const Result<> outcome = settings_.rate != 0 ? try_fixed_rate() : find_limit();
    // Wrong content stops the trials, but is a finding like any other.
    if (!outcome && !has_seen_wrong_content_) return Failure{outcome.error()};
    if (has_seen_wrong_content_ && settings_.rate == 0) findings_.best.reset();
    return std::move(findings_);
  }

 private:
  Result<> try_fixed_rate() {
    const auto rate = static_cast<double>(settings_.rate);
    TRY(play(Purpose::kWarmUp, rate));
    TRY_ASSIGN(findings_.best, play(Purpose::kFixedRate, rate));
    findings_.is_limited_by_generator = findings_.trials.back().is_limited_by_generator();
    return {};
  }

  Result<> find_limit() {
    TRY(play(Purpose::kWarmUp, 0));
    TRY_ASSIGN(findings_.flood, play(Purpose::kFlood, 0));
    const double guess = findings_.trials.back().achieved_rate();
    if (guess == 0) return {};
    TRY_ASSIGN(const Bracket bracket,
               search(guess, settings_.resolution, [this](double rate) { return passes(rate); }));
    if (bracket.passed == 0) return {};
    for (const double share : kLatencyShares) TRY(play(Purpose::kLatency, share * bracket.passed));
    return {};
  }

  // Each rate that passes is the highest so far, and each that fails the lowest.
  Result<bool> passes(double rate) {
    bool blames_generator = true;
    for (std::uint64_t tried = 0; tried < settings_.tries; ++tried) {
      TRY_ASSIGN(const std::size_t position, play(Purpose::kSearch, rate));
      if (findings_.trials.back().verdict() == Verdict::kPassed) {
        findings_.best = position;
        return true;
      }
      blames_generator &= findings_.trials.back().is_limited_by_generator();
    }
    findings_.is_limited_by_generator = blames_generator;
    return false;
  }

  Result<std::size_t> play(Purpose purpose, double rate) {
    Duration duration = settings_.duration;
    if (purpose == Purpose::kWarmUp) duration = std::min(duration, kLongestWarmUp);
    TRY_ASSIGN(Trial trial, play_({.purpose = purpose, .rate = rate, .duration = duration}));
    has_seen_wrong_content_ = trial.verdict() == Verdict::kWrongContent;
    findings_.trials.push_back(std::move(trial));
    if (has_seen_wrong_content_) return fail("wrong content");
    return findings_.trials.size() - 1;
  }

  const Settings& settings_;
  const PlayTrial& play_;
  Findings findings_;
  bool has_seen_wrong_content_ = false;
};

}  // namespace

Result<> Findings::verdict() const {
  const Trial& last = trials.back();
  const Deliveries& counts = last.deliveries;
  if (counts.wrong != 0) return fail("{} events arrived with the wrong content", counts.wrong);
  if (!best) return fail("no rate passed; the last trial ended in: {}", name_of(last.verdict()));
  // No overload excuses that.
  const auto has_doubles = [](const Trial& each) { return each.deliveries.doubled != 0; };
  if (const auto doubling = std::ranges::find_if(trials, has_doubles); doubling != trials.end())
    return fail("{} events came twice", doubling->deliveries.doubled);
  if (last.purpose != Purpose::kFixedRate) return {};
  const char* blame = is_limited_by_generator ? "; it was limited by the generator" : "";
  switch (last.verdict()) {
    case Verdict::kRefused:
      return fail("the port refused frames after {} events{}", last.events, blame);
    case Verdict::kLoss:
      return fail("{} of {} deliveries were lost, and the channel missed {} of {} events{}",
                  counts.lost, counts.due, last.unheard, last.events, blame);
    case Verdict::kDisorder: return fail("{} events came out of order", counts.reordered);
    default: return {};
  }
}

Result<Findings> investigate(const Settings& settings, const PlayTrial& play) {
  return Investigation{settings, play}.run();
}

}  // namespace penstock::loadgen
