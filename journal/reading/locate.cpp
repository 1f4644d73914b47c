#include "journal/reading/locate.h"

#include <algorithm>

namespace penstock::journal {
namespace {

namespace start = plant::start;

class Locator {
 public:
  Locator(Formats& formats, WallTime now)
      : formats_{formats},
        now_{now},
        ends_{Ends::of(formats.folder())},
        log_{Series::events(formats.folder())} {}

  Result<Position> operator()(start::Oldest /*oldest*/) const {
    return ends_.first ? ends_.first->head.position : kNoPosition;
  }

  Result<Position> operator()(const start::Number& wanted) { return find(wanted, false); }

  /// If it `is_exact`, the channel must have had that number.
  Result<Position> find(const start::Number& wanted, bool is_exact) {
    const std::optional<Head> last = last_of_session(wanted.session);
    if (!last && !wanted.session.empty())
      return fail("the journal has no session '{}'", wanted.session);
    if (!last)
      return is_exact ? fail("the channel has had no event yet") : Result<Position>{ends_.end()};
    if (wanted.number + (is_exact ? 1 : 0) > last->next_number()) {
      return fail("event {} is yet to come: the next is {}", wanted.number, last->next_number());
    }
    const auto is_before = [&](const Head& head) {
      return std::pair{head.session, head.next_number()} <= std::pair{last->session, wanted.number};
    };
    log_.seek([&](const Block& block) { return is_before(block.head); });
    std::optional<Head> before;
    for (const Block* block = nullptr; (block = log_.next()) != nullptr; before = block->head) {
      const Head& head = block->head;
      if (is_before(head)) continue;
      if (head.session != last->session) break;
      if (head.number <= wanted.number) {
        return head.position + (head.has_events() ? wanted.number - head.number : 0);
      }
      // A channel starts at the first number that it sees, so there is nothing before its turn.
      if (head.position == head.session) {
        return fail("the channel never had event {}: it began at {}", wanted.number, head.number);
      }
      if (!before && ends_.is_trimmed) {
        return fail("event {} has left the journal, which now begins at {}", wanted.number,
                    head.number);
      }
      return before ? before->end() : head.session;
    }
    return last->end();
  }

  Result<Position> operator()(start::TimeOfDay wanted) {
    const schemas::Schema& schema = formats_.schema();
    if (schema.time == schemas::kNoField) {
      return fail(
          "{} has no @time field, so a time of day means nothing; write a moment, such as "
          "2026-01-30T14:30:00Z, or how long ago",
          schema.name);
    }
    const std::optional<Int128> latest = latest_time();
    if (!latest) return ends_.end();
    // On the day of the latest event.
    const schemas::Field& field = schema.fields[schema.time];
    const Int128 time = *latest - schemas::TimeOfDay{field}(*latest) +
                        (wanted.after_midnight + field.tick - Duration{1}) / field.tick;

    const Position session = ends_.last->head.session;
    Position from = std::max(session, ends_.first->head.position);
    log_.seek([&](const Block& block) -> std::optional<bool> {
      if (block.head.session < session) return true;
      const std::optional<Int128> first = first_time_in(block);
      if (first && *first < time) from = std::max(from, block.head.position);
      return first ? std::optional{*first < time} : std::nullopt;
    });
    return first_at_or_after(time, from, from > session);
  }

  Result<Position> operator()(start::Moment wanted) {
    const WallTime time{wanted.after_epoch};
    if (ends_.is_trimmed && time < ends_.first->time) return too_early();
    log_.seek([&](const Block& block) { return block.time < time; });
    Position after = ends_.first ? ends_.first->head.position : kNoPosition;
    for (const Block* block = nullptr; (block = log_.next()) != nullptr && block->time < time;) {
      after = block->head.end();
    }
    return after;
  }

  Result<Position> operator()(start::Ago wanted) {
    return (*this)(start::Moment{(now_ - wanted.time).time_since_epoch()});
  }

 private:
  using Int128 = schemas::Int128;

  static Failure too_early() {
    return fail("events of that time have left the journal; --from start takes all that is left");
  }

  /// Of the latest with that name, or of any if it is empty.
  std::optional<Head> last_of_session(const std::string& name) {
    std::optional<Head> last = ends_.last ? std::optional{ends_.last->head} : std::nullopt;
    while (last && last->session != kNoPosition && !name.empty() &&
           wire::to_string(last->name) != name) {
      const Position later = std::exchange(last, std::nullopt)->session;
      log_.seek([&](const Block& block) { return block.head.session < later; });
      for (const Block* block = nullptr;
           (block = log_.next()) != nullptr && block->head.session < later;) {
        last = block->head;
      }
    }
    return last && last->session != kNoPosition ? last : std::nullopt;
  }

  [[nodiscard]] std::optional<Int128> time_of(const schemas::Event& event) const {
    return event.integer({formats_.schema().time});
  }

  std::optional<Int128> first_time_in(const Block& block) {
    if (!block.head.has_events()) return std::nullopt;
    probe_.go_to({block.head.position});
    while (const std::optional<Entry> entry = probe_.next(block.head.end())) {
      for (const schemas::Event& event : entry->events) {
        if (const std::optional<Int128> time = time_of(event)) return time;
      }
    }
    return std::nullopt;
  }

  /// Or that of an event shortly before.
  std::optional<Int128> latest_time() {
    std::optional<Int128> latest;
    log_.seek([](const Block& block) {
      return block.head.has_events() ? std::optional{true} : std::nullopt;
    });
    const Block* block = log_.next();
    if (block == nullptr) return std::nullopt;
    probe_.go_to({block->head.position});
    while (const std::optional<Entry> entry = probe_.next(ends_.end())) {
      for (const schemas::Event& event : entry->events) {
        if (const std::optional<Int128> time = time_of(event)) latest = time;
      }
    }
    return latest;
  }

  /// A gap just before the event may have had the time too, so that is where it begins.
  Result<Position> first_at_or_after(Int128 time, Position from, bool is_in_mid_session) {
    bool is_oldest = is_in_mid_session && from == ends_.first->head.position;
    probe_.go_to({from});
    while (const std::optional<Entry> entry = probe_.next(ends_.end())) {
      for (Position position = entry->position; const schemas::Event& event : entry->events) {
        const std::optional<Int128> own = time_of(event);
        if (own >= time) return is_oldest ? too_early() : Result<Position>{from};
        is_oldest = false;
        from = ++position;
      }
    }
    return from;
  }

  Formats& formats_;
  WallTime now_;
  Ends ends_;
  LogReader log_;
  Cursor probe_{formats_};
};

}  // namespace

Result<Position> locate(Formats& formats, const plant::Start& start, WallTime now) {
  return std::visit(Locator{formats, now}, start);
}

Result<Position> position_of(Formats& formats, const plant::start::Number& event) {
  return Locator{formats, {}}.find(event, true);
}

}  // namespace penstock::journal
