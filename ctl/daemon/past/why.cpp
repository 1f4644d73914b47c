#include "ctl/daemon/past/why.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <thread>

#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/past/moment.h"
#include "ctl/daemon/past/rehearing.h"
#include "journal/reading/locate.h"
#include "journal/reading/receipts.h"
#include "journal/state/versions.h"
#include "wire/session_spelling.h"

namespace penstock::ctl {
namespace {

using journal::Fate;
using journal::Version;
using plant::Json;

/// Streams hand their receipts in every 50 ms.
constexpr Duration kWaitForReceipt = std::chrono::milliseconds{500};

struct Subject {
  std::string channel;
  Journals::Journal journal;
  std::vector<Version> versions;  ///< never empty
};

/// One that has been removed is looked for in every journal.
Outcome<Subject> find_subject(const std::string& name, const Caller& caller,
                              const Deployment& deployment, const Journals& journals) {
  std::vector<std::string> channels;
  {
    const Deployment::View view = deployment.view();
    const auto held = view.inventory.subscriptions().find(name);
    if (held != view.inventory.subscriptions().end() && caller.may_change(held->second.owner)) {
      channels.push_back(held->second.channel);
    } else {
      for (const auto& [channel, spec] : view.inventory.channels()) {
        if (spec.journal && !spec.is_replica()) channels.push_back(channel);
      }
    }
  }
  for (const std::string& channel : channels) {
    TRY_ASSIGN(Journals::Journal found, journals.find_current(channel, "why"));
    std::vector<Version> versions = journal::Versions{found.folder}.of_subscription(name);
    std::erase_if(versions, [&](const Version& each) { return !caller.may_change(each.owner); });
    if (!versions.empty()) return Subject{channel, std::move(found), std::move(versions)};
  }
  return refuse(Refusal::Kind::kNotFound,
                fmt::format("no journal knows of a subscription '{:.100}'{}", name,
                            caller.is_administrator() ? "" : " of yours"));
}

Json with_verdict(Json answer, std::string_view verdict, std::string reason) {
  answer.update(
      {{"delivered", verdict == "delivered"}, {"verdict", verdict}, {"reason", std::move(reason)}});
  return answer;
}

std::string_view name_of(matcher::Truth truth) {
  return truth == matcher::Truth::kTrue    ? "true"
         : truth == matcher::Truth::kFalse ? "false"
                                           : "unknown";
}

Json show_clauses(const matcher::Verdict& verdict) {
  Json clauses = Json::array();
  for (const auto& [text, truth, values] : verdict.clauses) {
    Json& shown = clauses.emplace_back(
        Json{{"clause", text}, {"result", name_of(truth)}, {"values", Json::object()}});
    for (const auto& [name, value] : values) shown["values"][name] = value ? Json(*value) : Json();
  }
  return clauses;
}

/// By the subscription's own terms, as far as the event alone can tell.
bool is_wanted(const Version& version, const Rehearing& heard) {
  const bool is_judged = version.follow.empty() || !schemas::refers_to_order(heard.role);
  return is_judged && heard.verdict.truth == matcher::Truth::kTrue;
}

std::string ground_for_sending(const Version& version, const Rehearing& heard) {
  if (is_wanted(version, heard)) return "the filter passed it";
  if (!version.follow.empty() && schemas::refers_to_order(heard.role)) {
    return fmt::format("the stream follows its {}", version.follow);
  }
  if (version.include_status && heard.role == schemas::Role::kStatus)
    return "it is a status message, which the subscription includes";
  return "this filter did not pass it, but another of the same stream did";
}

Fate await_fate(const Subject& subject, const Version& version, journal::Position position,
                bool is_expected) {
  const bool has_caught_up = std::ranges::any_of(subject.versions, [](const Version& each) {
    return each.has_snapshot || each.since != each.made;
  });
  const journal::Recipient stream{version.to, version.opened,
                                  version.may_conflate || has_caught_up};
  const Instant end = Clock::now() + kWaitForReceipt / (is_expected ? 1 : 4);
  Fate fate = journal::fate_of(subject.journal.folder, position, stream);
  for (; fate.kind == Fate::Kind::kNotKnownYet && Clock::now() < end;
       fate = journal::fate_of(subject.journal.folder, position, stream)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return fate;
}

Json with_fate(Json answer, const Fate& fate, const Version& version, const Rehearing& heard) {
  if (fate.number != 0) {
    answer["stream"].update(
        {{"session", wire::to_string(wire::spell(fate.session))}, {"number", fate.number}});
    if (fate.kind == Fate::Kind::kNumbered)
      return with_verdict(answer, "delivered", ground_for_sending(version, heard));
    if (fate.kind == Fate::Kind::kQueued) {
      return with_verdict(
          answer, "queued",
          "it has its number, and had not left the stream's queue when last heard of");
    }
    return with_verdict(answer, "dropped", "it waited too long in the stream's queue");
  }
  const bool is_later_message = !version.follow.empty() && schemas::refers_to_order(heard.role);
  const bool may_be_wanted = is_wanted(version, heard) || is_later_message;
  if (fate.kind == Fate::Kind::kNotKnown && may_be_wanted) {
    return with_verdict(answer, "unknown", "the journal has lost its receipts of that time");
  }
  if (is_later_message) {
    return with_verdict(answer, "filtered",
                        fmt::format("the stream did not follow its {}, which is judged at its add",
                                    version.follow));
  }
  if (!is_wanted(version, heard)) {
    return with_verdict(answer, "filtered",
                        fmt::format("the filter was {}", name_of(heard.verdict.truth)));
  }
  if (fate.kind == Fate::Kind::kNotKnownYet)
    return with_verdict(answer, "pending",
                        "the filter passed it, and the stream has not got that far");
  if (version.may_conflate)
    return with_verdict(answer, "conflated", "a later event of its key took its place");
  return with_verdict(
      answer, "dropped",
      "the filter passed it, but the stream could not take it; its counters say why");
}

/// A snapshot's events are made from the picture, and leave no receipts.
Json with_word_of_snapshot(Json answer, const Subject& subject, journal::Position position) {
  const auto is_later = [&](const Version& each) {
    return each.has_snapshot && each.made > position;
  };
  if (answer.at("delivered") || std::ranges::none_of(subject.versions, is_later)) return answer;
  answer["reason"] = answer.at("reason").get<std::string>() +
                     "; but a later snapshot had it, if it matched and was still current";
  return answer;
}

/// Empty if they may read it all.
Outcome<std::string> limit_on(const Caller& caller, const std::string& channel) {
  if (caller.is_administrator()) return "";
  const auto entitlement = caller.user->reads.find(channel);
  if (entitlement != caller.user->reads.end()) return entitlement->second;
  return forbid("user '{}' may not read channel '{}'", caller.user->name, channel);
}

}  // namespace

Outcome<Json> explain_delivery(const std::string& subscription, const std::string& place_text,
                               const Caller& caller, const Deployment& deployment,
                               const Journals& journals) {
  TRY_ASSIGN(const plant::Place place, plant::parse_place(place_text));
  TRY_ASSIGN(const Subject subject, find_subject(subscription, caller, deployment, journals));
  TRY_ASSIGN(const std::string limit, limit_on(caller, subject.channel));
  journal::Formats formats = subject.journal.formats();
  TRY_ASSIGN(const journal::Position position,
             journal::position_of(formats, {place.session, place.number}));

  Json answer{
      {"subscription", subscription}, {"channel", subject.channel}, {"number", place.number}};
  const auto version = std::find_if(
      subject.versions.rbegin(), subject.versions.rend(),
      [&](const Version& each) { return each.since <= position && position < each.until; });
  if (version == subject.versions.rend()) {
    const bool is_early = std::ranges::any_of(
        subject.versions, [&](const Version& each) { return position < each.since; });
    if (!is_early)
      return with_verdict(answer, "no_longer_subscribed", "the subscription had been removed");
    return with_word_of_snapshot(
        with_verdict(answer, "not_yet_subscribed", "the subscription was added after it"), subject,
        position);
  }
  answer.update({{"version", version->number},
                 {"filter", version->filter},
                 {"stream", {{"to", to_string(version->to)}}}});

  // Live, a filter remembers from when it came, unless another had it remember sooner.
  const journal::Position made =
      version->since == version->made ? version->made : journal::kNoPosition;
  TRY_ASSIGN(Rehearing heard, rehear(formats, journals.limits(), position, version->filter, made));
  if (heard.loss) {
    const bool is_upstream =
        heard.loss == journal::Loss::kUpstream || heard.loss == journal::Loss::kMalformed;
    return with_verdict(answer, is_upstream ? "lost_upstream" : "unknown",
                        fmt::format("events are missing there: {}", to_string(*heard.loss)));
  }
  if (!limit.empty()) {
    TRY_ASSIGN(const Rehearing allowed,
               rehear(formats, journals.limits(), position, limit, journal::kNoPosition));
    const bool is_market_wide = version->include_status && heard.role == schemas::Role::kStatus &&
                                allowed.verdict.truth != matcher::Truth::kFalse &&
                                reads_only_keys(formats.schema(), limit);
    if (allowed.verdict.truth != matcher::Truth::kTrue && !is_market_wide)
      return with_verdict(answer, "not_entitled", "you may not read that event");
  }
  const Fate fate = await_fate(subject, *version, position, is_wanted(*version, heard));
  if (fate.number != 0 && !is_wanted(*version, heard)) {
    TRY_ASSIGN(heard,
               rehear(formats, journals.limits(), position, version->filter, journal::kNoPosition));
  }
  answer.update({{"session", heard.session},
                 {"time", format_moment(heard.time)},
                 {"event", heard.event},
                 {"result", name_of(heard.verdict.truth)},
                 {"clauses", show_clauses(heard.verdict)}});
  return with_word_of_snapshot(with_fate(std::move(answer), fate, *version, heard), subject,
                               position);
}

}  // namespace penstock::ctl
