#include "ctl/daemon/api/past.h"

#include <nlohmann/json.hpp>

#include "ctl/daemon/past/queues.h"
#include "ctl/daemon/past/survey.h"
#include "ctl/daemon/past/why.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

Reply get_journal(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool verifies, flag_in(request, "verify"));
  if (verifies && !request.caller.is_administrator())
    return forbid("only administrators may have a journal verified");
  TRY_ASSIGN(const auto found, backend.journals.find_current(name_in(request), "this"));
  return survey_journal(found, verifies);
}

Reply get_why(const Backend& backend, const Request& request) {
  const auto place = request.query.find("seq");
  if (place == request.query.end()) return fail("the query parameter 'seq' is missing");
  return explain_delivery(name_in(request), place->second, request.caller, backend.deployment,
                          backend.journals);
}

Reply list_queues(const Backend& backend, const Request& request) {
  return Json{{"queues", backend.queues.list(request.caller)}};
}

Reply get_queue(const Backend& backend, const Request& request) {
  return backend.queues.show(name_in(request), request.caller);
}

Reply add_queue(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool may_exist, flag_in(request, "may_exist"));
  TRY_ASSIGN(Json body, object_without({"owner", "origin"}, request.body));
  TRY_ASSIGN(const std::string from, take_from(body));
  TRY_ASSIGN(auto queue, plant::decode<plant::Queue>(body));
  return done(backend.queues.add(std::move(queue), from, may_exist, request.caller));
}

Reply remove_queue(const Backend& backend, const Request& request) {
  return done(backend.queues.remove(name_in(request), request.caller));
}

Outcome<Response> call_queue(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const auto call, plant::deserialize<plant::QueueCall>(request.body));
  TRY_ASSIGN(std::string records, backend.queues.answer(name_in(request), call, request.caller));
  return Response{std::move(records), "application/octet-stream"};
}

/// As lines, since no JSON library would keep the events' decimals exact.
Outcome<Response> get_set_aside(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const auto records, backend.queues.set_aside(name_in(request), request.caller));
  return Response{fmt::format("{}{}", fmt::join(records, "\n"), records.empty() ? "" : "\n"),
                  "application/jsonl"};
}

Reply clear_set_aside(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const bool retries, flag_in(request, "retry"));
  return done(backend.queues.clear_set_aside(name_in(request), retries, request.caller));
}

// clang-format off
constexpr std::array kPastRoutes{
    Route{"GET", "/v1/journals/*", Audience::kViewers, get_journal, "How far a channel's journal reaches", {"verify"}},
    Route{"GET", "/v1/why/*", Audience::kSubscribers, get_why, "Whether an event went to a subscription, and why", {"seq"}},
    Route{"GET", "/v1/queues", Audience::kViewersAndSubscribers, list_queues, "The queues and durable subscriptions"},
    Route{"POST", "/v1/queues", Audience::kSubscribers, add_queue, "Add a queue or a durable subscription", {"may_exist"}},
    Route{"GET", "/v1/queues/*", Audience::kViewersAndSubscribers, get_queue, "One of them"},
    Route{"POST", "/v1/queues/*", Audience::kSubscribers, call_queue, "Fetch and acknowledge its events"},
    Route{"DELETE", "/v1/queues/*", Audience::kSubscribers, remove_queue, "Remove it"},
    Route{"GET", "/v1/set-aside/*", Audience::kSubscribers, get_set_aside, "The events that a queue has set aside"},
    Route{"DELETE", "/v1/set-aside/*", Audience::kSubscribers, clear_set_aside, "Discard them, or try them again", {"retry"}},
};
// clang-format on

}  // namespace

std::span<const Route> past_routes() { return kPastRoutes; }

}  // namespace penstock::ctl
